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
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-databind</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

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
  </profiles>
</project>
