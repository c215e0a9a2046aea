package dev.bloomguard.redis;

class LettuceBitmapFilterTest extends BitmapFilterTest {

    @Override
    Client client() {
        return Client.LETTUCE;
    }
}
