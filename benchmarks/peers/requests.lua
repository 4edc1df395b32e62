-- For wrk: sends a file's requests round and round, then prints their rate, their p99 in ms and the count of failures.
-- Each is "METHOD PATH CONTENT-TYPE BODY", ended by a record separator.
local prepared, sent = {}, 0

function init(arguments)
  for method, path, kind, body in io.open(arguments[1]):read("*a"):gmatch("(%S+) (%S+) (%S+) ([^\30]*)\30") do
    local headers = {["Authorization"] = "Bearer " .. arguments[2], ["Content-Type"] = kind}
    table.insert(prepared, wrk.format(method, path, headers, #body > 0 and body or nil))
  end
end

function request()
  sent = sent % #prepared + 1
  return prepared[sent]
end

function done(summary, latency)
  local failures = 0
  for _, count in pairs(summary.errors) do
    failures = failures + count
  end
  print(summary.requests / summary.duration * 1e6, latency:percentile(99) / 1e3, failures)
end
