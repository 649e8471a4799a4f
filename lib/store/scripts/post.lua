#!lua
-- uses: regions instances logs routing
local post, key = takePost(), takeOptional(takeText)
local ticket = takeOptional(takeText)
if ticket then beginCurrent() else begin() end
local earlier = key and call('GET', PREFIX .. 'key:' .. key)
if earlier then return { 'repeat', earlier } end

local address, failure = post.to
if post.kind == 'return' then bury(post.body) else failure = file(post, true) end
if failure then return { failure } end

local function remember(name, value)
  call('SET', PREFIX .. name, value, 'PX', digits(LIMITS.keyMs))
  if not address then return end
  -- So that it can be removed with a player, who may have been addressed by name or by id.
  local traces, wallMs = PREFIX .. 'traces:' .. address, wallClockMs()
  call('ZREMRANGEBYSCORE', traces, '-inf', digits(wallMs - 2 * LIMITS.keyMs))
  call('ZADD', traces, digits(wallMs), name)
  call('PEXPIRE', traces, digits(2 * LIMITS.keyMs))
end
if key then remember('key:' .. key, ticket or '') end
if ticket then remember('answer:' .. ticket, '?' .. (key or '')) end
return { 'posted', ticket }
