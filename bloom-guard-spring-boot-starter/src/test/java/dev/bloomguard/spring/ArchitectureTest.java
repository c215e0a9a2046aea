package dev.bloomguard.spring;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaCall.Predicates.target;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.assignableTo;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.equivalentTo;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.properties.HasName.Predicates.nameMatching;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.bloomguard.spring.internal.dialect.Dialect;
import dev.bloomguard.spring.internal.watch.WatchConfiguration;
import java.util.List;
import org.jspecify.annotations.NullMarked;
import org.junit.jupiter.api.Test;

class ArchitectureTest {

    private static final JavaClasses STARTER = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("dev.bloomguard.spring");

    @Test
    void packagesHaveNoCycles() {
        slices().matching("dev.bloomguard.(**)").should().beFreeOfCycles().check(STARTER);
    }

    @Test
    void theSeamAndWhatItIsMadeOfKnowNothingOfTheirUsers() {
        noClasses()
                .that()
                .resideInAnyPackage(
                        "..annotated..",
                        "..expression..",
                        "..returns..",
                        "..caller..",
                        "..mapping..",
                        "..catalog..",
                        "..source..",
                        "..dialect..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("..internal.registry..", "..internal.intercept", "..internal.weaving..")
                .check(STARTER);
    }

    @Test
    void dataAccessPackagesAreReachedOnlyThroughTheSeam() {
        for (String framework : List.of("..mapping.jpa..", "..mapping.mybatis..")) {
            keepForHooks(framework, framework);
        }
        noClasses()
                .that()
                .resideInAnyPackage("..mapping.jpa..", "..mapping.mybatis..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("..internal.registry..", "..internal.intercept..", "..internal.properties..")
                .check(STARTER);
    }

    /** A lookup in the bean factory would hide a dependency from the other rules. */
    @Test
    void wiringInjectsItsCollaborators() {
        noClasses()
                .that()
                .resideInAnyPackage("..internal.registry..", "..internal.intercept..", "..internal.caller..")
                .should()
                .callMethodWhere(target(nameMatching("getBean(Provider|sOfType)?")))
                .check(STARTER);
    }

    @Test
    void annotationsAndBloomGuardsExposeNothingInternal() {
        noClasses()
                .that()
                .resideInAPackage("dev.bloomguard.spring")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("dev.bloomguard..internal..", "org.springframework..")
                .check(STARTER);
    }

    @Test
    void optionalLibrariesStayInTheirPackages() {
        keepForHooks("..mapping.jpa..", "org.hibernate..", "jakarta.persistence..", "org.springframework.data.jpa..");
        keep("..internal.actuate..", "io.micrometer..", "org.springframework.boot.actuate..");
        keepForHooks(
                "..mapping.mybatis..",
                "org.apache.ibatis..",
                "org.mybatis..",
                "com.baomidou..",
                "com.github.pagehelper..");
        keep("..internal.[intercept|watch]..", "kotlin..", "kotlinx..");
        keep("..[internal.intercept|internal.watch|mapping.data]..", "reactor..");
        keep(
                "..mapping.data..",
                "com.mongodb..",
                "org.bson..",
                "io.r2dbc..",
                "org.springframework.data.[jdbc|relational|r2dbc|mongodb]..");
        keep("..redis..", "org.redisson..", "io.lettuce..", "org.springframework.data.redis..");
    }

    /** The auto-configuration may name any library, behind its conditions. */
    private static void keep(String home, String... libraries) {
        noClasses()
                .that()
                .resideOutsideOfPackages(home, "..autoconfigure..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(libraries)
                .check(STARTER);
    }

    /** The same for a framework whose writes are watched. */
    private static void keepForHooks(String home, String... libraries) {
        noClasses()
                .that()
                .resideOutsideOfPackages(home, "..autoconfigure..", "..internal.watch", "..watch.hooks")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(libraries)
                .check(STARTER);
    }

    @Test
    void nothingDependsOnWatchButTheImportOfItsConfiguration() {
        noClasses()
                .that()
                .resideOutsideOfPackages("..internal.watch..", "..autoconfigure..")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("..internal.watch..")
                .check(STARTER);
        noClasses()
                .that()
                .resideInAPackage("..autoconfigure..")
                .should()
                .dependOnClassesThat(
                        resideInAPackage("..internal.watch..").and(not(equivalentTo(WatchConfiguration.class))))
                .check(STARTER);
    }

    /** Elsewhere, key expressions and miss checks read the application's own objects. */
    @Test
    void hooksOpenNoPrivateFieldAndNothingWalksTheStack() {
        noClasses()
                .that()
                .resideInAnyPackage("..mapping..", "..watch..", "..caller..", "..source..", "..dialect..")
                .should()
                .callMethodWhere(target(nameMatching("(set|trySet|make)Accessible|privateLookupIn")))
                .check(STARTER);
        noClasses()
                .should()
                .dependOnClassesThat()
                .haveNameMatching(".*\\.(StackWalker|MetaObject|DirectFieldAccessor)")
                .orShould()
                .callMethodWhere(target(nameMatching("getStackTrace")))
                .check(STARTER);
    }

    @Test
    void onePlaceWorksOutWhichDatabaseItIs() {
        noClasses()
                .that()
                .doNotBelongToAnyOf(Dialect.class)
                .should()
                .callMethodWhere(target(nameMatching("getDatabaseProductName")))
                .check(STARTER);
        noClasses()
                .that()
                .areNotAssignableTo(Dialect.class)
                .and()
                .haveNameNotMatching(".*\\.dialect\\.(Mysql|Postgresql)Log.*")
                .should()
                .dependOnClassesThat(assignableTo(Dialect.class).and(not(equivalentTo(Dialect.class))))
                .check(STARTER);
    }

    /** Each dialect writes its own SQL, so no other class has a use for the server's version or the driver's name. */
    @Test
    void onlyDialectsLookAtTheServer() {
        noClasses()
                .that()
                .areNotAssignableTo(Dialect.class)
                .should()
                .callMethodWhere(target(nameMatching("getDatabase(Product|Major|Minor)Version|getDriverName")))
                .check(STARTER);
    }

    @Test
    void classesAreNamedForTheirJob() {
        classes().should().haveNameNotMatching(".*(Utils?|Manager|Helper|Impl)").check(STARTER);
    }

    @Test
    void everyPackageIsNullMarked() {
        assertThat(STARTER.stream().map(JavaClass::getPackage).distinct())
                .allMatch(it -> it.isAnnotatedWith(NullMarked.class));
    }
}
