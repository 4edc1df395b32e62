"""What everyone has been watching and how they liked it. A build and a server compute it with the same code."""
