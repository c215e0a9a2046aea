package dev.bloomguard.dataaccess;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.arjuna.ats.arjuna.common.ObjectStoreEnvironmentBean;
import com.arjuna.ats.arjuna.common.arjPropertyManager;
import com.arjuna.ats.jta.common.JTAEnvironmentBean;
import com.arjuna.ats.jta.common.jtaPropertyManager;
import com.arjuna.common.internal.util.propertyservice.BeanPopulator;
import dev.bloomguard.spring.BloomGuarded;
import io.agroal.api.AgroalDataSource;
import io.agroal.api.configuration.supplier.AgroalDataSourceConfigurationSupplier;
import io.agroal.api.security.NamePrincipal;
import io.agroal.narayana.NarayanaTransactionIntegration;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.Id;
import java.nio.file.Path;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.hibernate.Session;
import org.hibernate.resource.jdbc.spi.StatementInspector;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.transaction.jta.JtaTransactionManager;

/** Hibernate under a JTA transaction manager, which is Narayana here. */
class JtaTest {

    @Entity(name = "Parcel")
    static class Parcel {
        @Id
        String code;
    }

    interface Parcels extends JpaRepository<Parcel, String> {
        @Override
        @BloomGuarded
        boolean existsById(String code);
    }

    static class Jta {
        private final JTAEnvironmentBean narayana = jtaPropertyManager.getJTAEnvironmentBean();

        @Bean
        JtaTransactionManager transactionManager() {
            return new JtaTransactionManager(narayana.getUserTransaction(), narayana.getTransactionManager());
        }

        @Bean
        AgroalDataSource dataSource(@Value("${spring.datasource.url}") String url) throws SQLException {
            return AgroalDataSource.from(new AgroalDataSourceConfigurationSupplier()
                    .connectionPoolConfiguration(pool -> pool.maxSize(4)
                            .transactionIntegration(new NarayanaTransactionIntegration(
                                    narayana.getTransactionManager(), narayana.getTransactionSynchronizationRegistry()))
                            .connectionFactoryConfiguration(
                                    connections -> connections.jdbcUrl(url).principal(new NamePrincipal("sa")))));
        }
    }

    private static JpaApp app;

    @BeforeAll
    static void start(@TempDir Path logs) {
        arjPropertyManager.getCoordinatorEnvironmentBean().setTransactionStatusManagerEnable(false);
        BeanPopulator.getDefaultInstance(ObjectStoreEnvironmentBean.class).setObjectStoreDir(logs.toString());
        app = JpaApp.start(List.of(Parcel.class, Parcels.class, Jta.class), "bloom-guard.defaults.overlap=1ms");
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    @Test
    void anEntityIsFound() {
        assertFoundAfter("entity", entities -> {
            Parcel parcel = new Parcel();
            parcel.code = "entity";
            entities.persist(parcel);
        });
        assertThat(app.guard("parcel-code").status().rejecting()).isTrue();
    }

    @Test
    void theRowOfAWorkIsFound() {
        assertFoundAfter(
                "work",
                entities -> entities.unwrap(Session.class).doWork(connection -> {
                    try (Statement statement = connection.createStatement()) {
                        statement.execute("insert into parcel (code) values ('work')");
                    }
                }));
    }

    @Test
    void theRowOfASessionWithItsOwnInspectorIsFound() {
        assertFoundAfter("own", entities -> {
            StatementInspector inspector = sql -> sql;
            try (Session own =
                    app.hibernate().withOptions().statementInspector(inspector).openSession()) {
                own.createNativeMutationQuery("insert into parcel (code) values ('own')")
                        .executeUpdate();
            }
        });
    }

    private static void assertFoundAfter(String code, Consumer<EntityManager> write) {
        Parcels parcels = app.bean(Parcels.class);
        await().atMost(Duration.ofMinutes(1)).until(() -> {
            app.guard("parcel-code").rebuild().join();
            return app.guard("parcel-code").status().rejecting();
        });
        assertThat(app.withoutSql(() -> parcels.existsById(code))).isFalse();

        app.inTransaction(write);

        assertThat(parcels.existsById(code)).isTrue();
    }
}
