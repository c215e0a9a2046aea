package dev.bloomguard.spring.nonnull;

import dev.bloomguard.spring.BloomGuarded;
import java.util.Optional;
import org.springframework.data.annotation.Id;
import org.springframework.data.jdbc.repository.query.Query;
import org.springframework.data.relational.core.mapping.Table;
import org.springframework.data.repository.CrudRepository;
import org.springframework.lang.Nullable;

public interface UserRepository extends CrudRepository<UserRepository.User, Long> {

    @Table("USERS")
    record User(@Id Long id, String name) {}

    /** What Kotlin makes of an override with a {@code Long}. */
    @BloomGuarded("users")
    Optional<User> findById(long id);

    @BloomGuarded("users")
    User getById(long id);

    @BloomGuarded("users")
    @Nullable
    User readById(long id);

    @BloomGuarded(value = "users", key = "#id")
    Optional<User> findByIdAndName(long id, String name);

    @BloomGuarded("users")
    @Query("select cast(name as varbinary) from users where id = :id")
    @Nullable
    byte[] photo(long id);
}
