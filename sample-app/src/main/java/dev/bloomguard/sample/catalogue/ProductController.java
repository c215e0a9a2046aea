package dev.bloomguard.sample.catalogue;

import jakarta.validation.Valid;
import jakarta.validation.constraints.DecimalMax;
import jakarta.validation.constraints.Digits;
import jakarta.validation.constraints.NotNull;
import jakarta.validation.constraints.Pattern;
import jakarta.validation.constraints.PositiveOrZero;
import jakarta.validation.constraints.Size;
import java.math.BigDecimal;
import java.net.URI;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/api/products")
class ProductController {
    private static final String PRICE_DIGITS = "must have at most 7 digits before the point and 2 after";

    private final Catalogue catalogue;

    ProductController(Catalogue catalogue) {
        this.catalogue = catalogue;
    }

    record NewProduct(
            @NotNull @Pattern(regexp = "\\s*[\\w-]{1,40}\\s*", message = "must be 1 to 40 of A-Z, 0-9, - and _")
            String sku,

            // @NotBlank knows only ASCII's spaces, and would accept an ideographic one.
            @NotNull
            @Pattern(regexp = "(?s).*[^\\p{Z}\\p{C}].*", message = "must not be blank")
            @Size(max = 100, message = "must have at most 100 characters")
            @Pattern(regexp = "\\P{Cc}*", message = "must be one line, without control characters")
            String name,

            // @Digits alone accepts 1e2147483647, whose number of digits overflows an int.
            @NotNull
            @PositiveOrZero
            @DecimalMax(value = "9999999.99", message = PRICE_DIGITS)
            @Digits(integer = 7, fraction = 2, message = PRICE_DIGITS)
            BigDecimal price) {}

    @GetMapping("/{sku}")
    ResponseEntity<Product> find(@PathVariable String sku) {
        return catalogue
                .find(sku)
                .map(ResponseEntity::ok)
                .orElseGet(() -> problem(HttpStatus.NOT_FOUND, "No product has this SKU."));
    }

    @PostMapping
    ResponseEntity<Product> add(@Valid @RequestBody NewProduct form) {
        Product product = new Product(form.sku(), form.name(), form.price());
        return catalogue.add(product)
                ? ResponseEntity.created(URI.create("/api/products/" + product.getSku()))
                        .body(product)
                : problem(HttpStatus.CONFLICT, "A product already has this SKU. Choose another.");
    }

    // No exception: under a flood, its stack trace would cost more than the lookup.
    private static ResponseEntity<Product> problem(HttpStatus status, String detail) {
        return ResponseEntity.of(ProblemDetail.forStatusAndDetail(status, detail))
                .build();
    }
}
