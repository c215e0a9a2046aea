# The guard finds the RedissonClient bean, and shares new keys through it.
sample.redis: redis://127.0.0.1:6379
