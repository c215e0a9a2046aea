<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>com.example</groupId>
    <artifactId>consumer-sql</artifactId>
    <version>1</version>
  </parent>
  <artifactId>consumer-mybatis</artifactId>
  <description>A guard on plain MyBatis.</description>

  <properties>
    <mybatis.version>3.0.5</mybatis.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.mybatis.spring.boot</groupId>
      <artifactId>mybatis-spring-boot-starter</artifactId>
      <version>${mybatis.version}</version>
    </dependency>
  </dependencies>

  <profiles>
    <profile>
      <id>boot-4</id>
      <activation>
        <property>
          <name>spring-boot.version</name>
          <value>4.2.0</value>
        </property>
      </activation>
      <properties>
        <mybatis.version>4.0.1</mybatis.version>
      </properties>
    </profile>
  </profiles>
</project>
