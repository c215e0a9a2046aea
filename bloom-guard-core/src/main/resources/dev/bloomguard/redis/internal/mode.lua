-- Keeps the later of two notices of a guard's mode, and returns it. A notice is its time, a space and its value.
local kept = redis.call('HGET', KEYS[1], 'mode') or '0 '
if tonumber(string.match(ARGV[1], '^%d+')) > tonumber(string.match(kept, '^%d+')) then
  kept = ARGV[1]
  redis.call('HSET', KEYS[1], 'mode', kept)
end
return {kept}
