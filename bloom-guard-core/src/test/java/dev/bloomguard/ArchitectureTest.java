package dev.bloomguard;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;

class ArchitectureTest {

    private static final JavaClasses CORE = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .withImportOption(new ImportOption.DoNotIncludeJars())
            .withImportOption(location -> !location.contains("testservers"))
            .importPackages("dev.bloomguard");

    @Test
    void packagesHaveNoCycles() {
        slices().matching("dev.(**)").should().beFreeOfCycles().check(CORE);
    }

    @Test
    void onlyTheRedisPackageKnowsRedisson() {
        noClasses()
                .that()
                .resideOutsideOfPackage("dev.bloomguard.redis..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("org.redisson..", "dev.bloomguard.redis..")
                .check(CORE);
    }
}
