<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.lanestep</groupId>
    <artifactId>lanestep-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>lanestep-adapters</artifactId>
  <packaging>pom</packaging>
  <name>Lanestep adapters</name>
  <description>What the builds of the adapters share.</description>

  <modules>
    <module>djl</module>

    <module>dl4j</module>

    <module>tribuo</module>

    <module>spark</module>
  </modules>

  <properties>
    <!-- JVM flags that the host needs. An adapter also names the main class of its example. -->
    <host.flags/>
    <!-- Nothing runs unless a profile below says what. -->
    <run.phase>none</run.phase>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.lanestep</groupId>
      <artifactId>lanestep-api</artifactId>
    </dependency>
    <dependency>
      <groupId>org.openjdk.jmh</groupId>
      <artifactId>jmh-core</artifactId>
      <version>${jmh.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <configuration>
          <annotationProcessorPaths combine.children="append">
            <path>
              <groupId>org.openjdk.jmh</groupId>
              <artifactId>jmh-generator-annprocess</artifactId>
              <version>${jmh.version}</version>
            </path>
          </annotationProcessorPaths>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <argLine>${test.flags} ${host.flags}</argLine>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-javadoc-plugin</artifactId>
        <configuration>
          <!-- From the class path, as it was compiled: a host need not be a valid module. -->
          <legacyMode>true</legacyMode>
        </configuration>
      </plugin>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <executions>
          <execution>
            <phase>${run.phase}</phase>
            <goals>
              <goal>exec</goal>
            </goals>
            <configuration>
              <classpathScope>test</classpathScope>
              <commandlineArgs>--add-modules=jdk.incubator.vector ${host.flags} -classpath %classpath ${run}</commandlineArgs>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- mvn -q -Dadapter=djl -Pexample -->
    <profile>
      <id>example</id>
      <properties>
        <run.phase>test-compile</run.phase>
        <run>${example.class}</run>
      </properties>
    </profile>
    <!-- mvn -q -Dadapter=djl -Pjmh -Djmh='JMH options' -->
    <profile>
      <id>jmh</id>
      <properties>
        <jmh/>
        <run.phase>test-compile</run.phase>
        <run>org.openjdk.jmh.Main ${jmh}</run>
      </properties>
    </profile>
  </profiles>
</project>
