package dev.lanestep.kernel;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** A hand-written loop, with each of its options on or off. */
record Source(String name, int options) {
  static final boolean HAS_VECTOR_API =
      ModuleLayer.boot().findModule("jdk.incubator.vector").isPresent();

  private static final String PACKAGE = "dev.lanestep.kernel.loop";
  private static final JavaClasses LOOPS = new ClassFileImporter().importPackages(PACKAGE);

  /** Every elementwise loop, with every choice of options. */
  static List<Source> elementwise() {
    List<Source> sources = new ArrayList<>();
    for (JavaClass type : LOOPS) {
      Source plain = new Source(type.getSimpleName(), 0);
      if (type.isRecord() && plain.step().isElementwise()) {
        long flags =
            plain.components().stream().filter(each -> each.getType() == boolean.class).count();
        IntStream.range(0, 1 << flags).forEach(bits -> sources.add(new Source(plain.name, bits)));
      }
    }
    return sources;
  }

  Step step() {
    return (Step) construct(derived(), false);
  }

  /** Runs the loop as it was written, which needs the Vector API. Absent state is not read. */
  void run(List<float[]> present, int length) throws ReflectiveOperationException {
    Class<?> type = Class.forName(PACKAGE + "." + name);
    Method run =
        Arrays.stream(type.getDeclaredMethods())
            .filter(each -> each.getName().equals("run"))
            .findAny()
            .orElseThrow();
    List<Object> arguments = new ArrayList<>();
    int next = 0;
    for (boolean there : presence()) {
      arguments.add(there ? present.get(next++) : null);
    }
    arguments.add(length);
    run.setAccessible(true);
    run.invoke(construct(type, true), arguments.toArray());
  }

  /** For each array that the loop takes, whether these options use it. */
  List<Boolean> presence() {
    JavaClass type = LOOPS.get(PACKAGE + "." + name);
    List<String> flags =
        components().stream()
            .filter(each -> each.getType() == boolean.class)
            .map(RecordComponent::getName)
            .toList();
    return type.getMethods().stream()
        .filter(method -> method.getName().equals("run"))
        .flatMap(method -> method.getParameters().stream())
        .filter(parameter -> parameter.getRawType().isArray())
        .map(
            parameter ->
                parameter.getAnnotations().stream()
                    .allMatch(only -> isOn(flags.indexOf(only.get("value").orElseThrow()))))
        .toList();
  }

  private boolean isOn(int option) {
    return (options >> option & 1) != 0;
  }

  private List<RecordComponent> components() {
    return List.of(derived().getRecordComponents());
  }

  private Class<?> derived() {
    try {
      return Class.forName("dev.lanestep.kernel.derived." + name + "Step");
    } catch (ClassNotFoundException e) {
      throw new LinkageError(e.getMessage(), e);
    }
  }

  /** Every number differs from the others, so that no two can be confused. */
  private Object construct(Class<?> type, boolean floats) {
    List<Object> values = new ArrayList<>();
    int option = 0;
    for (RecordComponent component : components()) {
      float number = 0.93f - 0.05f * values.size();
      if (component.getType() == boolean.class) {
        values.add(isOn(option++));
      } else if (component.getType() == Late.class) {
        Late late = new Late();
        late.value = number;
        values.add(late);
      } else {
        values.add(floats ? (Object) number : (Object) (double) number);
      }
    }
    try {
      Constructor<?> constructor = type.getDeclaredConstructors()[0];
      constructor.setAccessible(true);
      return constructor.newInstance(values.toArray());
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(e.getMessage(), e);
    }
  }
}
