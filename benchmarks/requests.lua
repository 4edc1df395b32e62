-- For wrk: sends the lines of a file ("METHOD PATH BODY") round and round, then prints microseconds each and failures.
local prepared, sent = {}, 0

function init(arguments)
  wrk.headers["Authorization"] = "Bearer " .. arguments[2]
  for line in io.lines(arguments[1]) do
    local method, path, body = line:match("(%S+) (%S+) (.*)")
    table.insert(prepared, wrk.format(method, path, nil, #body > 0 and body or nil))
  end
end

function request()
  sent = sent + 1
  return prepared[1 + sent % #prepared]
end

function done(summary)
  local failures = 0
  for _, count in pairs(summary.errors) do
    failures = failures + count
  end
  print(summary.duration / summary.requests, failures)
end
