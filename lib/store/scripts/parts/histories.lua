-- An entry starts with [ and its Unix time. A history that nothing is added to expires as a whole.
local function appendHistory(name, entries)
  local home = tonumber(name) and tonumber(name) % PARTITIONS or SELF
  if home ~= SELF then return enqueue(home, { 'history', name, entries }) end
  local list, oldestMs = PREFIX .. 'history:' .. name, wallClockMs() - LIMITS.historyMs
  local length = call('RPUSH', list, unpack(entries))
  if length > LIMITS.historyCalls then call('LTRIM', list, digits(length - LIMITS.historyCalls), -1) end
  while (tonumber((call('LINDEX', list, 0) or ''):match('^%[(%d+)')) or oldestMs) < oldestMs do call('LTRIM', list, 1, -1) end
  call('PEXPIRE', list, digits(LIMITS.historyMs))
end

-- What a removed avatar has at the home of its id.
local function erase(id)
  local home = tonumber(id) % PARTITIONS
  if home ~= SELF then return enqueue(home, { 'erase', id }) end
  call('DEL', PREFIX .. 'history:' .. id)
  dropTraces(id)
end
