<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>com.example</groupId>
    <artifactId>consumer</artifactId>
    <version>1</version>
  </parent>
  <artifactId>consumer-r2dbc</artifactId>
  <description>A guard on Spring Data R2DBC, with one annotation and no setting.</description>

  <dependencies>
    <dependency>
      <groupId>dev.bloomguard</groupId>
      <artifactId>bloom-guard-spring-boot-starter</artifactId>
      <version>${bloom-guard.version}</version>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-starter-data-r2dbc</artifactId>
      <!-- Spring Data brings this, but an application with only a DatabaseClient would not have it. -->
      <exclusions>
        <exclusion>
          <groupId>org.springframework</groupId>
          <artifactId>spring-jdbc</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>org.postgresql</groupId>
      <artifactId>r2dbc-postgresql</artifactId>
      <scope>runtime</scope>
    </dependency>

    <dependency>
      <groupId>io.r2dbc</groupId>
      <artifactId>r2dbc-proxy</artifactId>
      <scope>test</scope>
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
</project>
