package com.example.mappings;

import com.mongodb.client.MongoClient;
import dev.bloomguard.spring.BloomGuarded;
import java.util.List;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.core.convert.converter.Converter;
import org.springframework.data.convert.WritingConverter;
import org.springframework.data.mongodb.MongoDatabaseFactory;
import org.springframework.data.mongodb.core.MongoTemplate;
import org.springframework.data.mongodb.core.SimpleMongoClientDatabaseFactory;
import org.springframework.data.mongodb.core.annotation.Collation;
import org.springframework.data.mongodb.core.convert.MongoConverter;
import org.springframework.data.mongodb.core.convert.MongoCustomConversions;
import org.springframework.data.mongodb.core.mapping.Document;
import org.springframework.data.mongodb.core.mapping.Field;
import org.springframework.data.mongodb.core.mapping.MongoId;
import org.springframework.data.mongodb.core.query.Criteria;
import org.springframework.data.mongodb.core.query.Query;
import org.springframework.data.mongodb.repository.MongoRepository;
import org.springframework.data.mongodb.repository.config.EnableMongoRepositories;

/** Mappings under which a guard that compared keys by itself would lose documents. */
@SpringBootApplication
@EnableMongoRepositories(considerNestedRepositories = true)
public class Mappings {
    public static final ThreadLocal<String> TENANT = ThreadLocal.withInitial(() -> "nobody");

    public record Sku(String text) {}

    public record Address(@Field("zip_code") String zip) {}

    @Document("customer")
    public record Customer(
            @MongoId String id,
            String name,
            String nick,
            String mail,
            String city,
            Sku sku,
            Address address,
            long number) {}

    @Document(collection = "tag", collation = "{locale: 'en', strength: 1}")
    public record Tag(String id, String name) {}

    /** The test creates this collection with a collation of its own. */
    @Document("word")
    public record Word(String id) {}

    @Document("#{T(com.example.mappings.Mappings).TENANT.get()}")
    public record Note(String id, String title) {}

    public interface Customers extends MongoRepository<Customer, String> {
        @Override
        @BloomGuarded
        boolean existsById(String id);

        @BloomGuarded
        @Collation("{locale: 'en', strength: 2}")
        boolean existsByName(String name);

        @BloomGuarded
        boolean existsByNick(String nick);

        @BloomGuarded
        boolean existsByNickIgnoreCase(String nick);

        @BloomGuarded
        boolean existsByMail(org.springframework.data.mongodb.core.query.Collation collation, String mail);

        @BloomGuarded
        boolean existsBySku(Sku sku);

        @BloomGuarded
        boolean existsByAddressZip(String zip);
    }

    public interface Tags extends MongoRepository<Tag, String> {
        @BloomGuarded
        List<Tag> findByNameIn(List<String> names);
    }

    public interface Words extends MongoRepository<Word, String> {
        @Override
        @BloomGuarded
        boolean existsById(String id);
    }

    public interface Notes extends MongoRepository<Note, String> {
        @BloomGuarded
        boolean existsByTitle(String title);
    }

    /** It reads a second database, through a second template. */
    public static class Archive {
        private final MongoTemplate archive;

        Archive(MongoTemplate archive) {
            this.archive = archive;
        }

        @BloomGuarded(entity = Customer.class, attribute = "number")
        public boolean has(String number) {
            return archive.exists(Query.query(Criteria.where("number").is(Long.valueOf(number))), Customer.class);
        }
    }

    @WritingConverter
    static class SkuWriter implements Converter<Sku, String> {
        @Override
        public String convert(Sku sku) {
            return "sku:" + sku.text();
        }
    }

    @Bean
    MongoCustomConversions conversions() {
        return new MongoCustomConversions(List.of(new SkuWriter()));
    }

    @Bean
    MongoTemplate mongoTemplate(MongoDatabaseFactory database, MongoConverter converter) {
        return new MongoTemplate(database, converter);
    }

    @Bean
    MongoTemplate archiveTemplate(MongoClient client, MongoConverter converter) {
        return new MongoTemplate(new SimpleMongoClientDatabaseFactory(client, "archive"), converter);
    }

    @Bean
    Archive archive(MongoTemplate archiveTemplate) {
        return new Archive(archiveTemplate);
    }
}
