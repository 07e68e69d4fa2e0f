<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.lanestep</groupId>
    <artifactId>lanestep-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>lanestep-tests</artifactId>
  <name>Lanestep tests</name>
  <description>Independent references, and the tests that hold Lanestep to them.</description>

  <properties>
    <!-- Tests with this tag need a heap of 17 GB. -->
    <excludedGroups>huge</excludedGroups>
  </properties>

  <dependencies>
    <!-- Named here, as PIT mutates only direct dependencies. -->
    <dependency>
      <groupId>dev.lanestep</groupId>
      <artifactId>lanestep-kernel</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.lanestep</groupId>
      <artifactId>lanestep-api</artifactId>
    </dependency>
    <dependency>
      <groupId>info.picocli</groupId>
      <artifactId>picocli</artifactId>
    </dependency>
    <dependency>
      <groupId>net.jqwik</groupId>
      <artifactId>jqwik</artifactId>
      <!-- Pinned: later versions write unrelated messages into the test output. -->
      <version>1.9.3</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-databind</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <!-- Older versions of Jackson, which CheckpointProcessTest gives to JVMs of their own. -->
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.11.0</version>
        <executions>
          <execution>
            <phase>process-test-resources</phase>
            <goals>
              <goal>copy</goal>
            </goals>
            <configuration>
              <outputDirectory>${project.build.testOutputDirectory}</outputDirectory>
              <artifactItems>
                <artifactItem>
                  <groupId>com.fasterxml.jackson.core</groupId>
                  <artifactId>jackson-core</artifactId>
                  <version>2.14.3</version>
                </artifactItem>
                <artifactItem>
                  <groupId>com.fasterxml.jackson.core</groupId>
                  <artifactId>jackson-core</artifactId>
                  <version>2.15.4</version>
                </artifactItem>
              </artifactItems>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>fuzz</id>
      <properties>
        <fuzz.seconds>60</fuzz.seconds>
        <fuzz.seed>random</fuzz.seed>
        <fuzz.flags>--add-modules=jdk.incubator.vector -Dlanestep.backend=vector</fuzz.flags>
      </properties>
      <build>
        <plugins>
          <plugin>
            <groupId>org.codehaus.mojo</groupId>
            <artifactId>exec-maven-plugin</artifactId>
            <executions>
              <execution>
                <phase>compile</phase>
                <goals>
                  <goal>exec</goal>
                </goals>
                <configuration>
                  <commandlineArgs>${fuzz.flags} -classpath %classpath dev.lanestep.fuzz.FuzzCommand --seconds=${fuzz.seconds} --seed=${fuzz.seed}</commandlineArgs>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
    <profile>
      <id>mutation</id>
      <properties>
        <excludedGroups>slow,huge</excludedGroups>
        <targetClasses>dev.lanestep.*</targetClasses>
        <targetTests>dev.lanestep.kernel.*,dev.lanestep.contract.*,dev.lanestep.internal.parallel.*</targetTests>
      </properties>
      <build>
        <plugins>
          <plugin>
            <groupId>org.pitest</groupId>
            <artifactId>pitest-maven</artifactId>
            <version>1.30.2</version>
            <dependencies>
              <dependency>
                <groupId>org.pitest</groupId>
                <artifactId>pitest-junit5-plugin</artifactId>
                <version>1.2.3</version>
              </dependency>
            </dependencies>
            <executions>
              <execution>
                <phase>test-compile</phase>
                <goals>
                  <goal>mutationCoverage</goal>
                </goals>
                <configuration>
                  <crossModule>true</crossModule>
                  <excludedClasses>
                    <!-- Kernels run as copies of their class files, which PIT does not change. -->
                    <class>dev.lanestep.kernel.derived.*</class>
                    <!-- These act only in an unforced JVM, and PIT cannot follow the tests into those. -->
                    <class>dev.lanestep.internal.backend.BackendChoice</class>
                    <class>dev.lanestep.internal.backend.Race</class>
                    <class>dev.lanestep.internal.backend.WarmUp</class>
                    <class>dev.lanestep.fuzz.*</class>
                    <class>dev.lanestep.reference.*</class>
                  </excludedClasses>
                  <!-- The kernel tests still run the hand-written loops. -->
                  <parseSurefireConfig>false</parseSurefireConfig>
                  <parseSurefireArgLine>false</parseSurefireArgLine>
                  <argLine>-Xmx1g -XX:TieredStopAtLevel=1 -XX:+UseSerialGC --add-modules=jdk.incubator.vector -Dlanestep.backend=scalar</argLine>
                  <classpathDependencyExcludes>net.jqwik:jqwik-engine</classpathDependencyExcludes>
                  <outputFormats>HTML,CSV</outputFormats>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
