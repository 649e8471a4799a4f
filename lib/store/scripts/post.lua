#!lua
-- uses: regions instances logs routing
local post, key = takePost(), takeOptional(takeText)
begin()
if key and call('EXISTS', PREFIX .. 'key:' .. key) == 1 then return 'repeat' end
local failure
if post.kind == 'return' then bury(post.body) else failure = routeLetter(post, 'L' .. post.body, true) end
if key and not failure then call('SET', PREFIX .. 'key:' .. key, '', 'PX', digits(LIMITS.keyMs)) end
return failure or 'posted'
