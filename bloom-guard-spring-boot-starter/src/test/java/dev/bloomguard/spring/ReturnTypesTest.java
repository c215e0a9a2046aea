package dev.bloomguard.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.bloomguard.GuardMode;
import dev.bloomguard.GuardStatus;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.BaseStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.PageImpl;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.Pageable;
import org.springframework.data.domain.Slice;
import org.springframework.data.domain.SliceImpl;
import org.springframework.util.ClassUtils;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

class ReturnTypesTest {

    private static final long PRESENT = 1;
    private static final long ABSENT = 2;
    private static final AtomicLong unseen = new AtomicLong(100);
    private static final AtomicInteger calls = new AtomicInteger();
    private static volatile Callable<Object> answer;
    private static ConfigurableApplicationContext app;
    private static Lookups lookups;

    interface Lookups {
        @BloomGuarded("users")
        Optional<String> optional(long id);

        @BloomGuarded("users")
        OptionalInt optionalInt(long id);

        @BloomGuarded("users")
        OptionalLong optionalLong(long id);

        @BloomGuarded("users")
        OptionalDouble optionalDouble(long id);

        @BloomGuarded("users")
        boolean exists(long id);

        @BloomGuarded("users")
        Boolean existsBoxed(long id);

        @BloomGuarded("users")
        long countById(long id);

        @BloomGuarded("users")
        Integer count(long id);

        @BloomGuarded("users")
        Long countryOf(long id);

        @BloomGuarded("users")
        List<String> list(long id);

        @BloomGuarded("users")
        Set<String> set(long id);

        @BloomGuarded("users")
        SortedSet<String> sorted(long id);

        @BloomGuarded("users")
        Collection<String> collection(long id);

        @BloomGuarded("users")
        Iterable<String> iterable(long id);

        @BloomGuarded("users")
        Map<String, String> map(long id);

        @BloomGuarded("users")
        Stream<String> stream(long id);

        @BloomGuarded("users")
        LongStream longs(long id);

        @BloomGuarded("users")
        String[] array(long id);

        @BloomGuarded("users")
        Page<String> page(long id);

        @BloomGuarded("users")
        Slice<String> slice(long id);

        @BloomGuarded("users")
        String object(long id);

        @BloomGuarded("users")
        CompletableFuture<String> future(long id);

        @BloomGuarded("users")
        CompletionStage<Optional<String>> stage(long id);

        @BloomGuarded("users")
        Mono<String> mono(long id);

        @BloomGuarded("users")
        Mono<Boolean> monoExists(long id);

        @BloomGuarded("users")
        Mono<Long> countMono(long id);

        @BloomGuarded("users")
        Flux<String> flux(long id);

        @BloomGuarded(value = "users", key = "#id")
        Page<String> paged(long id, Pageable page);

        @BloomGuarded(value = "users", orThrow = NoSuchElementException.class)
        void require(long id);

        @BloomGuarded(value = "users", orThrow = FileNotFoundException.class)
        int size(long id) throws IOException;

        @BloomGuarded(value = "users", orThrow = NeedsMessage.class)
        Optional<String> strict(long id);

        @BloomGuarded(value = "users", orThrow = IOException.class)
        CompletableFuture<String> strictFuture(long id);

        @BloomGuarded(value = "users", orThrow = NeedsMessage.class)
        Mono<String> strictMono(long id);

        @BloomGuarded(value = "users", orThrow = NeedsMessage.class)
        Flux<String> strictFlux(long id);
    }

    static class NeedsMessage extends RuntimeException {
        NeedsMessage(String message) {
            super(message);
        }
    }

    record Shape(String method, Callable<Object> miss, Callable<Object> hit) {

        Object call(long id) throws Exception {
            Method lookup = ClassUtils.getMethod(Lookups.class, method, long.class);
            return contentOf(lookup.invoke(lookups, id));
        }

        @Override
        public String toString() {
            return method;
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // They are returned, as objects.
    static Stream<Shape> shapes() {
        return Stream.of(
                new Shape("optional", Optional::empty, () -> Optional.of("a")),
                new Shape("optionalInt", OptionalInt::empty, () -> OptionalInt.of(0)),
                new Shape("optionalLong", OptionalLong::empty, () -> OptionalLong.of(0)),
                new Shape("optionalDouble", OptionalDouble::empty, () -> OptionalDouble.of(0)),
                new Shape("exists", () -> false, () -> true),
                new Shape("existsBoxed", () -> false, () -> true),
                new Shape("countById", () -> 0L, () -> 2L),
                new Shape("count", () -> 0, () -> 2),
                new Shape("countryOf", () -> null, () -> 0L),
                new Shape("list", List::of, () -> List.of("a")),
                new Shape("set", Set::of, () -> Set.of("a")),
                new Shape("sorted", TreeSet::new, () -> new TreeSet<>(Set.of("a"))),
                new Shape("collection", List::of, () -> List.of("a")),
                new Shape("iterable", List::of, () -> List.of("a")),
                new Shape("map", Map::of, () -> Map.of("a", "b")),
                new Shape("stream", Stream::empty, () -> Stream.of("a")),
                new Shape("longs", LongStream::empty, () -> LongStream.of(1)),
                new Shape("array", () -> new String[0], () -> new String[] {"a"}),
                new Shape("page", Page::empty, () -> new PageImpl<>(List.of(), PageRequest.of(9, 5), 3)),
                new Shape("slice", () -> new SliceImpl<>(List.of()), () -> new SliceImpl<>(List.of("a"))),
                new Shape("object", () -> null, () -> ""),
                new Shape(
                        "future",
                        () -> CompletableFuture.completedFuture(null),
                        () -> CompletableFuture.completedFuture("a")),
                new Shape(
                        "stage",
                        () -> CompletableFuture.completedFuture(Optional.empty()),
                        () -> CompletableFuture.completedFuture(Optional.of("a"))),
                new Shape("mono", Mono::empty, () -> Mono.just("a")),
                new Shape("monoExists", () -> Mono.just(false), () -> Mono.just(true)),
                new Shape("countMono", () -> Mono.just(0L), () -> Mono.just(2L)),
                new Shape("flux", Flux::empty, () -> Flux.just("a", "b")));
    }

    private static Object contentOf(Object result) {
        if (result instanceof CompletionStage<?> stage) {
            return stage.toCompletableFuture().join();
        }
        if (result instanceof BaseStream<?, ?> stream) {
            List<Object> elements = new ArrayList<>();
            stream.iterator().forEachRemaining(elements::add);
            return elements;
        }
        if (result instanceof Mono<?> mono) {
            return mono.block();
        }
        return result instanceof Flux<?> flux ? flux.collectList().block() : result;
    }

    @BeforeAll
    static void start() {
        Lookups target = (Lookups) Proxy.newProxyInstance(
                Lookups.class.getClassLoader(), new Class<?>[] {Lookups.class}, (proxy, method, arguments) -> {
                    if (method.getDeclaringClass() == Object.class) {
                        return method.invoke(calls, arguments);
                    }
                    calls.incrementAndGet();
                    return answer.call();
                });
        app = TestApp.of()
                .users(new TestApp.Rows(PRESENT))
                .bean("lookups", Lookups.class, () -> target)
                .start();
        lookups = app.getBean(Lookups.class);
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    @BeforeEach
    void reset() {
        calls.set(0);
        mode(GuardMode.ENFORCE);
    }

    private static void mode(GuardMode mode) {
        app.getBean(BloomGuards.class).get("users").mode(mode);
    }

    private static GuardStatus status() {
        return app.getBean(BloomGuards.class).get("users").status();
    }

    @ParameterizedTest
    @MethodSource("shapes")
    void rejectionLooksLikeTheMethodsOwnMiss(Shape shape) throws Exception {
        assertThat(shape.call(ABSENT)).isEqualTo(contentOf(shape.miss().call()));
        assertThat(calls).hasValue(0);
    }

    @ParameterizedTest
    @MethodSource("shapes")
    void onlyAMissCountsAsAFalsePositive(Shape shape) throws Exception {
        long before = status().falsePositives();
        answer = shape.hit();
        assertThat(shape.call(PRESENT)).isEqualTo(contentOf(shape.hit().call()));
        assertThat(status().falsePositives()).isEqualTo(before);

        answer = shape.miss();
        shape.call(PRESENT);
        // A stream that gives nothing may just not have been read.
        assertThat(status().falsePositives())
                .isEqualTo(shape.miss().call() instanceof BaseStream ? before : before + 1);
    }

    @ParameterizedTest
    @MethodSource("shapes")
    void shadowModeReturnsAndCountsARowThatTheFilterLacks(Shape shape) throws Exception {
        mode(GuardMode.SHADOW);
        long before = status().wrongRejections();
        answer = shape.miss();
        shape.call(ABSENT);
        answer = shape.hit();

        assertThat(shape.call(unseen.incrementAndGet()))
                .isEqualTo(contentOf(shape.hit().call()));
        assertThat(calls).hasValue(2);
        Awaitility.await()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(5))
                .until(() -> status().wrongRejections() > before);
        assertThat(status().wrongRejections()).isEqualTo(before + 1);
    }

    @Test
    void emptyContainersAreMutableAndNotShared() {
        lookups.list(ABSENT).add("a");
        lookups.set(ABSENT).add("a");
        lookups.map(ABSENT).put("a", "b");

        assertThat(lookups.list(ABSENT)).isEmpty();
        assertThat(lookups.set(ABSENT)).isEmpty();
        assertThat(lookups.map(ABSENT)).isEmpty();
    }

    @Test
    void emptyPageKeepsTheRequestedPage() {
        assertThat(lookups.paged(ABSENT, PageRequest.of(3, 20)).getPageable()).isEqualTo(PageRequest.of(3, 20));
    }

    @Test
    void orThrowIsThrownOrWrapped() {
        assertThatThrownBy(() -> lookups.require(ABSENT)).isInstanceOf(NoSuchElementException.class);
        assertThatThrownBy(() -> lookups.size(ABSENT)).isInstanceOf(FileNotFoundException.class);
        assertThatThrownBy(() -> lookups.strict(ABSENT))
                .isInstanceOf(NeedsMessage.class)
                .hasMessage("Not found");
        assertThatThrownBy(lookups.strictFuture(ABSENT)::join).hasCauseInstanceOf(IOException.class);
        assertThatThrownBy(lookups.strictMono(ABSENT)::block).isInstanceOf(NeedsMessage.class);
        assertThatThrownBy(lookups.strictFlux(ABSENT)::blockLast).isInstanceOf(NeedsMessage.class);
        assertThat(calls).hasValue(0);
    }

    @Test
    void onlyTheNamedExceptionIsAMiss() {
        long before = status().falsePositives();
        answer = () -> {
            throw new IllegalStateException();
        };
        assertThatThrownBy(() -> lookups.require(PRESENT)).isInstanceOf(IllegalStateException.class);
        assertThat(status().falsePositives()).isEqualTo(before);

        answer = () -> Optional.empty().orElseThrow();
        assertThatThrownBy(() -> lookups.require(PRESENT)).isInstanceOf(NoSuchElementException.class);
        assertThat(status().falsePositives()).isEqualTo(before + 1);
    }

    @Test
    void monoDecidesOnEachSubscription() {
        long id = unseen.incrementAndGet();
        answer = () -> Mono.just("a");
        Mono<String> assembled = lookups.mono(id);
        assertThat(assembled.block()).isNull();

        app.getBean(BloomGuards.class).add("users", id);
        assertThat(assembled.block()).isEqualTo("a");
        assertThat(assembled.block()).isEqualTo("a");
    }
}
