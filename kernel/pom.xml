<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.lanestep</groupId>
    <artifactId>lanestep-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>lanestep-kernel</artifactId>
  <name>Lanestep kernel</name>
  <description>Scalar and vector loops over arrays. Internal: depend on lanestep-api.</description>

  <properties>
    <derived>${project.build.directory}/generated-sources/derived</derived>
    <!-- javac 17 always warns of an incubator module; .ci/run fails on any other warning here. -->
    <lint.strict>false</lint.strict>
  </properties>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <configuration>
          <!-- Not in module-info.java, from where that warning would reach every user's build. -->
          <compilerArgs combine.children="append">
            <arg>--add-modules=jdk.incubator.vector</arg>
            <arg>--add-reads=dev.lanestep.kernel=jdk.incubator.vector</arg>
          </compilerArgs>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-javadoc-plugin</artifactId>
        <configuration>
          <additionalOptions>--add-modules=jdk.incubator.vector --add-reads=dev.lanestep.kernel=jdk.incubator.vector</additionalOptions>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-antrun-plugin</artifactId>
        <version>3.2.0</version>
        <executions>
          <execution>
            <id>derive-loops</id>
            <phase>generate-sources</phase>
            <goals>
              <goal>run</goal>
            </goals>
            <configuration>
              <target>
                <!-- Each rule again, storing its update instead of subtracting it. -->
                <copy todir="${derived}" encoding="UTF-8">
                  <fileset dir="src/main/java" includes="**/ScalarFloat*.java,**/VectorFloat*.java" excludes="**/*Ops.java"/>
                  <globmapper from="*.java" to="*Update.java"/>
                  <filterchain>
                    <replaceregex pattern="(class \w+)" replace="\1Update"/>
                    <replaceregex pattern="= p.* - update;" replace="= update;"/>
                    <replaceregex pattern="\bp\..*sub\(update\)" replace="update"/>
                  </filterchain>
                </copy>
                <!-- Each scalar rule again with one offset for all arrays, the only form that C2 auto-vectorizes. -->
                <copy todir="${derived}" encoding="UTF-8">
                  <fileset dir="src/main/java" includes="**/ScalarFloat*.java" excludes="**/*Ops.java"/>
                  <fileset dir="${derived}" includes="**/ScalarFloat*.java"/>
                  <regexpmapper from="(.*)Scalar(Float.*)" to="\1Lockstep\2"/>
                  <filterchain>
                    <replaceregex pattern="ScalarFloat" replace="LockstepFloat" flags="g"/>
                    <replaceregex pattern="\[(gradient|state)At " replace="[weightAt " flags="g"/>
                  </filterchain>
                </copy>
                <!-- Each float loop again in double. -->
                <copy todir="${derived}" encoding="UTF-8">
                  <fileset dir="src/main/java" includes="**/ScalarFloat*.java,**/VectorFloat*.java"/>
                  <fileset dir="${derived}" includes="**/*Float*.java"/>
                  <regexpmapper from="(.*)Float(\w+\.java)" to="\1Double\2"/>
                  <filterchain>
                    <replacestring from="Float" to="Double"/>
                    <replacestring from="float" to="double"/>
                  </filterchain>
                </copy>
              </target>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>build-helper-maven-plugin</artifactId>
        <executions>
          <execution>
            <goals>
              <goal>add-source</goal>
            </goals>
            <configuration>
              <sources>
                <source>${derived}</source>
              </sources>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
