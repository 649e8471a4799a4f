#!lua flags=allow-oom
return call('GET', PREFIX .. 'answer:' .. takeText())
