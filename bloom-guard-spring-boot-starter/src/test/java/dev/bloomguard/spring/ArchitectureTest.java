package dev.bloomguard.spring;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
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
        keep("..internal.jpa..", "org.hibernate..", "jakarta.persistence..", "org.springframework.data.jpa..");
        keep("..internal.actuate..", "io.micrometer..", "org.springframework.boot.actuate..");
        keep("..internal.aop..", "reactor..");
        keep("..autoconfigure..", "org.redisson..");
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
