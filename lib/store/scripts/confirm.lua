#!lua flags=allow-oom
-- uses: regions
-- Whether a commit is still here. A WAIT follows.
local index, epoch, sequence = takeText(), takeInteger(), takeInteger()
local ended = call('GET', PREFIX .. 'ended:' .. index)
local region = ended and parseRegion(ended) or readRegion(index)
if region.epoch == epoch then return (region.sequence or 0) >= sequence end
return region.past ~= nil and region.past[1] == epoch and region.past[2] >= sequence
