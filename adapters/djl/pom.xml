<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.lanestep</groupId>
    <artifactId>lanestep-adapters</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>lanestep-djl</artifactId>
  <name>Lanestep for DJL</name>
  <description>Runs the optimizers of the Deep Java Library on Lanestep's kernels.</description>

  <properties>
    <djl.version>0.36.0</djl.version>
    <pytorch.version>2.7.1</pytorch.version>
    <example.class>dev.lanestep.djl.Example</example.class>
    <!-- Every test needs the native engine, which the profile below brings. -->
    <skipTests>true</skipTests>
  </properties>

  <dependencies>
    <dependency>
      <groupId>ai.djl</groupId>
      <artifactId>api</artifactId>
      <version>${djl.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>ai.djl.pytorch</groupId>
      <artifactId>pytorch-engine</artifactId>
      <version>${djl.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-nop</artifactId>
      <version>2.0.17</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <archive>
            <manifestEntries>
              <Automatic-Module-Name>dev.lanestep.djl</Automatic-Module-Name>
            </manifestEntries>
          </archive>
        </configuration>
      </plugin>
      <!-- Without these variables DJL contacts a cloud metadata address. JMH's forks inherit them. -->
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <environmentVariables>
            <DJL_OFFLINE>true</DJL_OFFLINE>
            <OPT_OUT_TRACKING>true</OPT_OUT_TRACKING>
            <!-- On a busy machine the engine's spinning threads make small operations crawl. -->
            <OMP_WAIT_POLICY>PASSIVE</OMP_WAIT_POLICY>
          </environmentVariables>
        </configuration>
      </plugin>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <configuration>
          <environmentVariables>
            <DJL_OFFLINE>true</DJL_OFFLINE>
            <OPT_OUT_TRACKING>true</OPT_OUT_TRACKING>
          </environmentVariables>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>djl-linux-x86_64</id>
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
          <groupId>ai.djl.pytorch</groupId>
          <artifactId>pytorch-jni</artifactId>
          <version>${pytorch.version}-${djl.version}</version>
          <scope>test</scope>
        </dependency>
        <dependency>
          <groupId>ai.djl.pytorch</groupId>
          <artifactId>pytorch-native-cpu</artifactId>
          <version>${pytorch.version}</version>
          <classifier>linux-x86_64</classifier>
          <scope>test</scope>
        </dependency>
      </dependencies>
    </profile>
  </profiles>
</project>
