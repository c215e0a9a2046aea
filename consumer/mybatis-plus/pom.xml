<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>com.example</groupId>
    <artifactId>consumer</artifactId>
    <version>1</version>
  </parent>
  <artifactId>consumer-mybatis-plus</artifactId>
  <description>MyBatis-Plus, PageHelper, MySQL and a Redis cache on Lettuce, with one annotation and one property.</description>

  <properties>
    <mybatis-plus.starter>mybatis-plus-spring-boot3-starter</mybatis-plus.starter>
    <mybatis-plus.version>3.5.9</mybatis-plus.version>
    <!-- For 3.5.18, set this to "spring". -->
    <mybatis-plus.services>extension</mybatis-plus.services>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.bloomguard</groupId>
      <artifactId>bloom-guard-spring-boot-starter</artifactId>
      <version>${bloom-guard.version}</version>
    </dependency>
    <dependency>
      <groupId>com.baomidou</groupId>
      <artifactId>${mybatis-plus.starter}</artifactId>
      <version>${mybatis-plus.version}</version>
    </dependency>
    <dependency>
      <groupId>com.github.pagehelper</groupId>
      <artifactId>pagehelper</artifactId>
      <version>6.1.0</version>
      <exclusions>
        <exclusion>
          <groupId>org.mybatis</groupId>
          <artifactId>mybatis</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-starter-cache</artifactId>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-starter-data-redis</artifactId>
    </dependency>
    <dependency>
      <groupId>com.mysql</groupId>
      <artifactId>mysql-connector-j</artifactId>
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
            <id>default-compile</id>
            <configuration>
              <!-- The base class of services has moved to another package in later releases. -->
              <compileSourceRoots>
                <root>${project.basedir}/src/main/java</root>
                <root>${project.basedir}/src/services-in-${mybatis-plus.services}/java</root>
              </compileSourceRoots>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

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
        <mybatis-plus.starter>mybatis-plus-spring-boot4-starter</mybatis-plus.starter>
        <mybatis-plus.version>3.5.14</mybatis-plus.version>
      </properties>
    </profile>
  </profiles>
</project>
