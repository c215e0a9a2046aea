-- Asks for prefix .. n, where n runs through 1 to count in a scattered order, each once.
local prefix, count
local n = 0

function init(args)
  prefix, count = args[1], tonumber(args[2])
  n = os.time() % count
end

function request()
  n = (n + 7919) % count
  return wrk.format("GET", "/api/products/" .. prefix .. (n + 1))
end

function done(summary, latency)
  local errors = summary.errors
  print(string.format("result %d %d %d %d %d", summary.requests, summary.duration, latency:percentile(99),
    errors.status, errors.connect + errors.read + errors.write + errors.timeout))
end
