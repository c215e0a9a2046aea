package dev.bloomguard.spring.internal.intercept;

import java.util.Iterator;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A view that shows each element to an observer just before its reader gets it. It reads nothing by itself. */
record ObservedIterable(Iterable<?> elements, Consumer<@Nullable Object> observer)
        implements Iterable<@Nullable Object> {

    @Override
    public Iterator<@Nullable Object> iterator() {
        Iterator<?> original = elements.iterator();
        return new Iterator<@Nullable Object>() {
            @Override
            public boolean hasNext() {
                return original.hasNext();
            }

            @Override
            public @Nullable Object next() {
                Object element = original.next();
                observer.accept(element);
                return element;
            }

            @Override
            public void remove() {
                original.remove();
            }
        };
    }
}
