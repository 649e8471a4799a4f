#!lua flags=no-writes
local hash, start, cursor = takeText(), takeText(), takeText()
local nextCursor, found = unpack(call('HSCAN', PREFIX .. hash, cursor, 'COUNT', LIMITS.scanNames))
local names = {}
for i = 1, #found, 2 do
  if found[i]:sub(1, #start) == start then names[#names + 1] = { found[i], found[i + 1]:sub(1, 1) == '*' } end
end
return { nextCursor, names }
