package dev.lanestep.examples;

import java.awt.Graphics2D;
import java.awt.Rectangle;
import java.awt.image.BufferedImage;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import javax.imageio.ImageIO;
import picocli.CommandLine.Option;

/** The folder that an example draws into. */
final class Pictures {
  @Option(
      names = "--pictures",
      paramLabel = "FOLDER",
      description = "Where the picture goes (default: ${DEFAULT-VALUE}).")
  private Path folder = Path.of("target", "pictures");

  /** Draws the charts in rows of {@code columns}, each of the given size, as one PNG file. */
  void save(String name, List<Chart> charts, int columns, int width, int height) {
    int rows = (charts.size() + columns - 1) / columns;
    BufferedImage image =
        new BufferedImage(columns * width, rows * height, BufferedImage.TYPE_INT_ARGB);
    Graphics2D canvas = image.createGraphics();
    for (int i = 0; i < charts.size(); i++) {
      Rectangle cell = new Rectangle(i % columns * width, i / columns * height, width, height);
      charts.get(i).drawing.draw(canvas, cell);
    }
    canvas.dispose();
    try {
      Path file = Files.createDirectories(folder).resolve(name + ".png");
      ImageIO.write(image, "png", file.toFile());
      System.out.println("picture: " + file);
    } catch (IOException e) {
      throw new UncheckedIOException("cannot write a picture in " + folder, e);
    }
  }
}
