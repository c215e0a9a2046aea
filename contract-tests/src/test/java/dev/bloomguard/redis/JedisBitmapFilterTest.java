package dev.bloomguard.redis;

class JedisBitmapFilterTest extends BitmapFilterTest {

    @Override
    Client client() {
        return Client.JEDIS;
    }
}
