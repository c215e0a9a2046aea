<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>com.example</groupId>
    <artifactId>consumer</artifactId>
    <version>1</version>
  </parent>
  <artifactId>consumer-sql</artifactId>
  <description>One application for each SQL library, with one annotation and no setting. All take the same tests on PostgreSQL.</description>
  <packaging>pom</packaging>

  <modules>
    <module>jdbc-template</module>
    <module>jooq</module>
    <module>mybatis</module>
    <module>mybatis-flex</module>
    <module>data-jdbc</module>
  </modules>

  <dependencies>
    <dependency>
      <groupId>dev.bloomguard</groupId>
      <artifactId>bloom-guard-spring-boot-starter</artifactId>
      <version>${bloom-guard.version}</version>
    </dependency>
    <dependency>
      <groupId>org.postgresql</groupId>
      <artifactId>postgresql</artifactId>
      <scope>runtime</scope>
    </dependency>

    <!-- Not published, so it comes from the main build. -->
    <dependency>
      <groupId>dev.bloomguard</groupId>
      <artifactId>test-servers</artifactId>
      <version>${bloom-guard.version}</version>
      <scope>system</scope>
      <systemPath>${maven.multiModuleProjectDirectory}/test-servers/target/test-servers-${bloom-guard.version}.jar</systemPath>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <executions>
          <execution>
            <id>default-testCompile</id>
            <configuration>
              <compileSourceRoots>
                <root>${project.basedir}/src/test/java</root>
                <root>${project.basedir}/../src/test/java</root>
              </compileSourceRoots>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
