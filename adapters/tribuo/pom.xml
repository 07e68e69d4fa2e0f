<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.lanestep</groupId>
    <artifactId>lanestep-adapters</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>lanestep-tribuo</artifactId>
  <name>Lanestep for Tribuo</name>
  <description>Optimisers for Tribuo's SGD trainers.</description>

  <properties>
    <tribuo.version>4.3.2</tribuo.version>
    <example.class>dev.lanestep.tribuo.TribuoExample</example.class>
    <host.flags>-Djava.util.logging.config.file="${project.basedir}/src/test/resources/logging.properties"</host.flags>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.tribuo</groupId>
      <artifactId>tribuo-math</artifactId>
      <version>${tribuo.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.tribuo</groupId>
      <artifactId>tribuo-classification-sgd</artifactId>
      <version>${tribuo.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.tribuo</groupId>
      <artifactId>tribuo-regression-sgd</artifactId>
      <version>${tribuo.version}</version>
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
              <Automatic-Module-Name>dev.lanestep.tribuo</Automatic-Module-Name>
            </manifestEntries>
          </archive>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
