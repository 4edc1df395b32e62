"""Trains RecTools' SASRec with LiGR layers: `python sasrec.py FOLDER MINUTES`. transformer.py runs it.

RecTools needs an older NumPy than Reelkin, so this runs in an environment of its own and imports nothing from here.
It reads train.csv and histories.csv, each with a user and a movie to a row, oldest first, and writes scores.csv.
"""

import sys
from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from pytorch_lightning import Trainer, seed_everything
from pytorch_lightning.callbacks import EarlyStopping, ModelCheckpoint
from pytorch_lightning.loggers import CSVLogger
from rectools import Columns
from rectools.dataset import Dataset
from rectools.models import SASRecModel
from rectools.models.nn.transformers.lightning import TransformerLightningModule
from rectools.models.nn.transformers.ligr import LiGRLayers
from torch.nn.functional import cross_entropy

WINDOW = 50  # movies
CANDIDATES = 500  # that are scored for each history


class FullSoftmax(TransformerLightningModule):
    """RecTools' own loss, on logits that are not transposed. A CPU then trains half as fast again."""

    def get_loss_calculator(self):
        return lambda logits, targets, _: cross_entropy(logits.flatten(0, 1), targets.flatten(), ignore_index=0)


def main(folder: Path, minutes: float) -> None:
    seed_everything(0)
    model = SASRecModel(
        transformer_layers_type=LiGRLayers,
        n_blocks=2,
        n_heads=2,
        n_factors=64,
        session_max_len=WINDOW,
        lightning_module_type=FullSoftmax,
        lr=0.003,
        batch_size=64,
        get_val_mask_func=is_held_out,
        get_trainer_func=trainer,
        get_trainer_func_kwargs={"folder": str(folder), "minutes": minutes},
    )
    model.fit(Dataset.construct(in_windows(read(folder / "train.csv"))))
    best = torch.load(model.fit_trainer.checkpoint_callback.best_model_path, weights_only=False)
    model.lightning_model.load_state_dict(best["state_dict"])
    print(f"SASRec ran {model.fit_trainer.current_epoch} epochs, and keeps epoch {best['epoch'] + 1}", file=sys.stderr)

    histories = read(folder / "histories.csv")
    histories = histories[histories[Columns.Item].isin(model.data_preparator.get_known_item_ids())]
    scores = model.recommend(histories[Columns.User].unique(), Dataset.construct(histories), CANDIDATES, True)
    scores[[Columns.User, Columns.Item, Columns.Score]].to_csv(folder / "scores.csv", header=False, index=False)


def read(path: Path) -> pd.DataFrame:
    rows = pd.read_csv(path, names=[Columns.User, Columns.Item])
    return rows.assign(**{Columns.Datetime: pd.to_datetime(rows.index, unit="s"), Columns.Weight: 1.0})


def in_windows(rows: pd.DataFrame) -> pd.DataFrame:
    """RecTools learns only from a user's last window, so each earlier one becomes a user too. They overlap by one."""
    window, place = divmod(rows.groupby(Columns.User).cumcount(ascending=False), WINDOW)
    overlap = rows.assign(window=window - 1)[(place == 0) & (window > 0)]
    rows = pd.concat([rows.assign(window=window), overlap]).sort_index(kind="stable").reset_index(drop=True)
    return rows.assign(**{Columns.User: rows.groupby([Columns.User, "window"]).ngroup()}).drop(columns="window")


def is_held_out(rows: pd.DataFrame) -> np.ndarray:
    """The last movie of one window in ten. These say when to stop."""
    windows = rows.sort_values(Columns.Datetime, kind="stable").groupby(Columns.User)
    is_last = (windows.cumcount(ascending=False) == 0) & (windows.cumcount() > 1)
    return (is_last.sort_index() & (rows[Columns.User] % 10 == 0)).to_numpy()


def trainer(folder: str, minutes: float) -> Trainer:
    return Trainer(
        max_epochs=-1,
        max_time=timedelta(minutes=minutes),
        callbacks=[EarlyStopping("val_loss", patience=8), ModelCheckpoint(folder, monitor="val_loss")],
        logger=CSVLogger(folder),
        devices=1,
        precision="bf16-mixed",
        enable_progress_bar=False,
        enable_model_summary=False,
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]))
