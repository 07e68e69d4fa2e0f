<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.lanestep</groupId>
    <artifactId>lanestep-adapters</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>lanestep-dl4j</artifactId>
  <name>Lanestep for DL4J</name>
  <description>Deeplearning4j's updaters, computed by Lanestep.</description>

  <properties>
    <dl4j.version>1.0.0-M2.1</dl4j.version>
    <example.class>dev.lanestep.dl4j.Example</example.class>
    <!-- The build of ND4J's native library: generic, -avx2 or -avx512. -->
    <nd4j.extension/>
    <!-- Every test needs that library, which the platform's profile brings. -->
    <skipTests>true</skipTests>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.deeplearning4j</groupId>
      <artifactId>deeplearning4j-nn</artifactId>
      <version>${dl4j.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-nop</artifactId>
      <version>1.7.36</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <environmentVariables>
            <!-- On a busy machine, ND4J's spinning threads make small networks very slow. -->
            <OMP_WAIT_POLICY>PASSIVE</OMP_WAIT_POLICY>
          </environmentVariables>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <archive>
            <manifestEntries>
              <Automatic-Module-Name>dev.lanestep.dl4j</Automatic-Module-Name>
            </manifestEntries>
          </archive>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>linux-x86_64</id>
      <activation>
        <os>
          <name>Linux</name>
          <arch>amd64</arch>
        </os>
      </activation>
      <properties>
        <skipTests>false</skipTests>
      </properties>
      <dependencies>
        <dependency>
          <groupId>org.nd4j</groupId>
          <artifactId>nd4j-native</artifactId>
          <version>${dl4j.version}</version>
          <scope>test</scope>
        </dependency>
        <dependency>
          <groupId>org.nd4j</groupId>
          <artifactId>nd4j-native</artifactId>
          <version>${dl4j.version}</version>
          <classifier>linux-x86_64${nd4j.extension}</classifier>
          <scope>test</scope>
        </dependency>
        <dependency>
          <groupId>org.bytedeco</groupId>
          <artifactId>openblas</artifactId>
          <version>0.3.19-1.5.7</version>
          <classifier>linux-x86_64</classifier>
          <scope>test</scope>
        </dependency>
        <dependency>
          <groupId>org.bytedeco</groupId>
          <artifactId>javacpp</artifactId>
          <version>1.5.7</version>
          <classifier>linux-x86_64</classifier>
          <scope>test</scope>
        </dependency>
      </dependencies>
    </profile>
    <!-- Tests run on any x86-64 processor; benchmarks are against a tuned build. -->
    <profile>
      <id>jmh</id>
      <properties>
        <nd4j.extension>-avx2</nd4j.extension>
      </properties>
    </profile>
  </profiles>
</project>
