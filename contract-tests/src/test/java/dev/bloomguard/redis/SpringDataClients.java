package dev.bloomguard.redis;

import dev.bloomguard.spring.internal.redis.SpringDataScriptClient;
import dev.bloomguard.spring.redis.SpringDataRedisFilters;
import io.lettuce.core.ReadFrom;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.jedis.JedisClientConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** Connection factories whose own time-outs are a minute, so that no bounded wait in a test can be owed to them. */
final class SpringDataClients {

    private static final Duration TIME_OUT = Duration.ofMinutes(1);

    private SpringDataClients() {}

    static Connected connect(Client client, Deployment deployment) {
        return client == Client.LETTUCE ? lettuce(deployment, true) : jedis(deployment);
    }

    static Connected lettuce(Deployment deployment, boolean shareConnection) {
        var settings = LettuceClientConfiguration.builder().commandTimeout(TIME_OUT);
        if (deployment.kind() == Deployment.Kind.SENTINEL) {
            settings.readFrom(ReadFrom.REPLICA_PREFERRED);
        }
        var factory = new LettuceConnectionFactory(configuration(deployment), settings.build());
        factory.setShareNativeConnection(shareConnection);
        factory.afterPropertiesSet();
        return connected(factory, factory::destroy);
    }

    private static Connected jedis(Deployment deployment) {
        JedisClientConfiguration settings = JedisClientConfiguration.builder()
                .readTimeout(TIME_OUT)
                .usePooling()
                .build();
        RedisConfiguration where = configuration(deployment);
        JedisConnectionFactory factory =
                switch (deployment.kind()) {
                    case SINGLE -> new JedisConnectionFactory((RedisStandaloneConfiguration) where, settings);
                    case SENTINEL -> new JedisConnectionFactory((RedisSentinelConfiguration) where, settings);
                    case CLUSTER -> new JedisConnectionFactory((RedisClusterConfiguration) where, settings);
                };
        factory.afterPropertiesSet();
        return connected(factory, factory::destroy);
    }

    private static Connected connected(RedisConnectionFactory factory, Runnable shutDown) {
        return new Connected(
                factory, new SpringDataScriptClient(factory), SpringDataRedisFilters.of(factory), shutDown);
    }

    private static RedisConfiguration configuration(Deployment deployment) {
        List<URI> addresses = deployment.addresses().stream().map(URI::create).toList();
        List<String> nodes = addresses.stream().map(URI::getAuthority).toList();
        return switch (deployment.kind()) {
            case SINGLE ->
                new RedisStandaloneConfiguration(
                        addresses.get(0).getHost(), addresses.get(0).getPort());
            case SENTINEL -> new RedisSentinelConfiguration(deployment.masterName(), Set.copyOf(nodes));
            case CLUSTER -> new RedisClusterConfiguration(nodes);
        };
    }
}
