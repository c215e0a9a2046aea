package dev.bloomguard.sample;

import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;

/** While it is shut, the server accepts requests and answers none, like one that hangs. */
class Gate implements Filter {
    private volatile CompletableFuture<Void> opened = CompletableFuture.completedFuture(null);

    void shut() {
        opened = new CompletableFuture<>();
    }

    void open() {
        opened.complete(null);
    }

    @Override
    public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        opened.join();
        chain.doFilter(request, response);
    }
}
