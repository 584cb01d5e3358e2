-- Each call has a key of its own, and every so many calls a new session begins.
local head, tail, perSession
local n = 0

function init(args)
  perSession = tonumber(args[1])
  local body = io.open("body"):read("*a")
  local headers = {["Content-Type"] = "application/json", ["Accept"] = "application/json, text/event-stream"}
  head, tail = wrk.format(body == "" and "GET" or "POST", nil, headers, body):match("^(.-\r\n)(.*)$")
end

function request()
  n = n + 1
  local session = math.floor(n / perSession)
  return head .. "X-Session-Id: session-" .. session .. "\r\nIdempotency-Key: key-" .. n .. "\r\n" .. tail
end

function done(summary)
  local e = summary.errors
  print(string.format("replies %d failed %d", summary.requests, e.connect + e.read + e.write + e.status + e.timeout))
end
