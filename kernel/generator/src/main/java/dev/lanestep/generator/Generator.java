package dev.lanestep.generator;

import com.github.javaparser.ast.CompilationUnit;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Writes, for each loop, its record of scalars and its four kernels. */
public final class Generator {
  static final String PACKAGE = "dev.lanestep.kernel.derived";

  private Generator() {}

  /** Takes the folder of the loops, and the root of the sources to write. */
  public static void main(String[] args) throws IOException {
    Path folder = Files.createDirectories(Path.of(args[1], PACKAGE.replace('.', '/')));
    List<Path> stale = files(folder);
    for (Path file : files(Path.of(args[0]))) {
      for (CompilationUnit unit : derive(Syntax.file(Files.readString(file)))) {
        Path target = folder.resolve(unit.getType(0).getNameAsString() + ".java");
        String text =
            "// Derived from " + file.getFileName() + " by the build. Do not edit.\n" + unit;
        // An unchanged file is left alone, so that Maven does not compile everything again.
        if (!stale.remove(target) || !Files.readString(target).equals(text)) {
          Files.writeString(target, text);
        }
      }
    }
    for (Path file : stale) {
      Files.delete(file);
    }
  }

  static List<CompilationUnit> derive(CompilationUnit source) {
    if (source.getClassByName("FloatLanes").isPresent()) {
      source.setPackageDeclaration(PACKAGE).addImport("dev.lanestep.kernel.loop.Lanes");
      return List.of(Doubles.derive(source));
    }
    if (source.getClassByName(Codec.NAME).isPresent()) {
      return Codec.derive(source);
    }
    if (source.getTypes().isEmpty() || !source.getType(0).isRecordDeclaration()) {
      return List.of();
    }
    LoopSource loop = LoopSource.of(source.getType(0).asRecordDeclaration());
    CompilationUnit scalar = Classes.kernel(loop, false);
    CompilationUnit vector = ExactTypes.derive(Classes.kernel(loop, true));
    return List.of(
        Classes.step(loop), scalar, vector, Doubles.derive(scalar), Doubles.derive(vector));
  }

  private static List<Path> files(Path folder) throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      return new ArrayList<>(files.toList());
    }
  }
}
