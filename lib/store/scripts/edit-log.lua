#!lua flags=allow-oom
-- uses: regions instances logs routing
local queue, position, old, new = 'log:' .. takeText(), takeInteger(), takeText(), takeText()
local posts = takeList(takePost)
beginCurrent()
local offset = position - startOf(queue)
if offset < 0 or call('LINDEX', PREFIX .. queue, digits(offset)) ~= old then return 0 end
call('LSET', PREFIX .. queue, digits(offset), new)
for _, post in ipairs(posts) do route(post) end
return 1
