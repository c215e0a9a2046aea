package dev.bloomguard.redis;

class JedisModuleFilterTest extends ModuleFilterTest {

    @Override
    Client client() {
        return Client.JEDIS;
    }
}
