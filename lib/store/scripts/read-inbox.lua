#!lua flags=allow-oom
-- uses: regions
local index, epoch, cursor, mark, lastMark = takeText(), takeInteger(), takeInteger(), takeInteger(), takeInteger()
beginCurrent()
local region, inbox = readRegion(index), 'inbox:' .. index
local offset = cursor - startOf(inbox)
if not isCurrent(region, epoch, lastMark) or offset < 0 then return 'stale' end
local entries = readFrom(inbox, offset)
if #entries > 0 and mark > region.mark then
  region.mark = mark
  writeRegion(index, region)
end
return entries
