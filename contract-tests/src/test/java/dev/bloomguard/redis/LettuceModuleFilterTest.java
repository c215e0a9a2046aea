package dev.bloomguard.redis;

class LettuceModuleFilterTest extends ModuleFilterTest {

    @Override
    Client client() {
        return Client.LETTUCE;
    }
}
