package com.example.library

import dev.bloomguard.spring.BloomAdd
import dev.bloomguard.spring.BloomGuarded
import dev.bloomguard.spring.BloomGuards
import org.assertj.core.api.Assertions.assertThat
import org.assertj.core.api.Assertions.assertThatThrownBy
import org.junit.jupiter.api.Test
import org.springframework.beans.factory.getBean
import org.springframework.boot.autoconfigure.EnableAutoConfiguration
import org.springframework.boot.builder.SpringApplicationBuilder
import org.springframework.data.annotation.Id
import org.springframework.data.repository.Repository

@EnableAutoConfiguration class LibraryApplication

data class Book(@Id val id: Long?, val isbn: String)

interface Books : Repository<Book, Long> {
    @BloomGuarded("books") fun findByIsbn(isbn: String): Book?

    @BloomGuarded("books") fun findAllByIsbn(isbn: String): List<Book>

    @BloomAdd("books", key = "#book.isbn") fun save(book: Book): Book
}

open class Suspending {
    @BloomGuarded("books") open suspend fun title(isbn: String): String? = isbn
}

open class NeverNull {
    @BloomGuarded("books") open fun title(isbn: String): String = isbn
}

class KotlinTest {

    @Test
    fun aRejectionIsNullForANullableResult() {
        start().use { context ->
            val books = context.getBean<Books>()
            books.save(Book(null, "new"))

            repeat(100) { assertThat(books.findByIsbn("absent-$it")).isNull() }

            assertThat(context.getBean<BloomGuards>().get("books").status().rejected()).isGreaterThan(80)
            assertThat(books.findAllByIsbn("absent")).isEmpty()
            assertThat(books.findByIsbn("known")?.isbn).isEqualTo("known")
            assertThat(books.findByIsbn("new")?.isbn).isEqualTo("new")
        }
    }

    @Test
    fun aSuspendFunctionFailsStartUp() {
        assertThatThrownBy { start(Suspending::class.java).close() }
            .hasMessageContainingAll("Suspending.title", "suspend")
    }

    @Test
    fun aResultThatCannotBeNullFailsStartUp() {
        assertThatThrownBy { start(NeverNull::class.java).close() }
            .hasMessageContainingAll("NeverNull.title", "String?", "orThrow")
    }

    private fun start(vararg beans: Class<*>) =
        SpringApplicationBuilder(LibraryApplication::class.java, *beans)
            .run("--bloom-guard.guards.books.query=select isbn from book")
}
