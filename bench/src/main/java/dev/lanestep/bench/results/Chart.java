package dev.lanestep.bench.results;

import dev.lanestep.bench.scenario.Scenario;
import java.awt.BasicStroke;
import java.awt.Color;
import java.io.IOException;
import java.nio.file.Path;
import java.text.DecimalFormat;
import java.util.List;
import java.util.function.ToDoubleFunction;
import org.jfree.chart.ChartUtils;
import org.jfree.chart.JFreeChart;
import org.jfree.chart.axis.LogAxis;
import org.jfree.chart.axis.NumberAxis;
import org.jfree.chart.axis.NumberTickUnit;
import org.jfree.chart.plot.XYPlot;
import org.jfree.chart.renderer.xy.XYLineAndShapeRenderer;
import org.jfree.data.xy.XYSeries;
import org.jfree.data.xy.XYSeriesCollection;

/** Draws the throughput of AdamW's whole step on one thread against the size of the model. */
final class Chart {
  private record Curve(
      String name, String subject, String yardstick, ToDoubleFunction<Figure> nanos, int color) {}

  private static final List<Curve> CURVES =
      List.of(
          new Curve("Lanestep", "lanestep", "pytorch", Figure::value, 0x0072B2),
          new Curve("with bfloat16 state", "bfloat16", "pytorch", Figure::value, 0x009E73),
          new Curve("with 8-bit state", "int8", "pytorch", Figure::value, 0xCC79A7),
          new Curve("PyTorch", "lanestep", "pytorch", Figure::yardstickValue, 0xD55E00),
          new Curve(
              "memory traffic alone", "lanestep", "ceiling", Figure::yardstickValue, 0x808080));

  private Chart() {}

  static void draw(List<Figure> figures, Path file) throws IOException {
    int jdk = figures.stream().mapToInt(Figure::jdk).min().orElseThrow();
    XYSeriesCollection data = new XYSeriesCollection();
    XYLineAndShapeRenderer renderer = new XYLineAndShapeRenderer();
    for (Curve curve : CURVES) {
      XYSeries series = new XYSeries(curve.name);
      for (Figure figure : figures) {
        Scenario scenario = Scenario.parse(figure.scenario());
        if (figure.section().equals(Section.WHOLE.id())
            && figure.jdk() == jdk
            && scenario.threads() == 1
            && figure.subject().equals(curve.subject)
            && figure.yardstick().equals(curve.yardstick)) {
          double weights = (double) scenario.weights();
          series.add(weights, weights / curve.nanos.applyAsDouble(figure));
        }
      }
      renderer.setSeriesPaint(data.getSeriesCount(), new Color(curve.color));
      renderer.setSeriesStroke(data.getSeriesCount(), new BasicStroke(2));
      data.addSeries(series);
    }
    LogAxis size = new LogAxis("weights");
    size.setNumberFormatOverride(new DecimalFormat("#,###"));
    size.setRange(1e4, 3e8);
    size.setTickUnit(new NumberTickUnit(1));
    XYPlot plot = new XYPlot(data, size, new NumberAxis("billion weights a second"), renderer);
    JFreeChart chart = new JFreeChart("AdamW's whole step, one thread, JDK " + jdk, plot);
    chart.setBackgroundPaint(Color.WHITE);
    ChartUtils.saveChartAsPNG(file.toFile(), chart, 720, 400);
  }
}
