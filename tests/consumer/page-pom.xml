<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <!-- A user's project, into which InstallIT puts the name and the XML of an adapter's page. -->
  <groupId>trainer</groupId>
  <artifactId>%s</artifactId>
  <version>1</version>

  <properties>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <maven.compiler.release>17</maven.compiler.release>
    <mdep.outputFile>target/classpath</mdep.outputFile>
  </properties>

  %s
</project>
