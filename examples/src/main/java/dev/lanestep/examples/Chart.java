package dev.lanestep.examples;

import java.awt.BasicStroke;
import java.awt.Color;
import java.awt.Font;
import java.awt.geom.Ellipse2D;
import java.text.DecimalFormat;
import java.util.List;
import org.jfree.chart.JFreeChart;
import org.jfree.chart.StandardChartTheme;
import org.jfree.chart.axis.LogAxis;
import org.jfree.chart.axis.NumberAxis;
import org.jfree.chart.axis.NumberTickUnit;
import org.jfree.chart.axis.ValueAxis;
import org.jfree.chart.plot.SeriesRenderingOrder;
import org.jfree.chart.plot.XYPlot;
import org.jfree.chart.renderer.xy.XYLineAndShapeRenderer;
import org.jfree.chart.ui.RectangleInsets;
import org.jfree.data.xy.XYSeries;
import org.jfree.data.xy.XYSeriesCollection;

/** Lines and dots on a pair of axes, in the examples' common style. A point is {@code {x, y}}. */
final class Chart {
  /** Colours that readers with colour blindness can tell apart (Okabe and Ito, 2008). */
  static final List<Color> COLOURS =
      List.of(
          new Color(0x0072B2),
          new Color(0xD55E00),
          new Color(0x009E73),
          new Color(0xE69F00),
          new Color(0xCC79A7),
          new Color(0x56B4E9),
          Color.BLACK);

  private final XYSeriesCollection data = new XYSeriesCollection();
  private final XYLineAndShapeRenderer renderer = new XYLineAndShapeRenderer(true, false);
  final JFreeChart drawing;

  Chart(String title, ValueAxis x, ValueAxis y) {
    XYPlot plot = new XYPlot(data, x, y, renderer);
    plot.setSeriesRenderingOrder(SeriesRenderingOrder.FORWARD);
    drawing = new JFreeChart(title, plot);
    StandardChartTheme theme = new StandardChartTheme("examples");
    theme.setExtraLargeFont(new Font(Font.SANS_SERIF, Font.BOLD, 15));
    theme.setLargeFont(new Font(Font.SANS_SERIF, Font.PLAIN, 14));
    theme.setRegularFont(new Font(Font.SANS_SERIF, Font.PLAIN, 13));
    theme.setPlotBackgroundPaint(Color.WHITE);
    theme.setDomainGridlinePaint(new Color(0xDDDDDD));
    theme.setRangeGridlinePaint(new Color(0xDDDDDD));
    theme.setAxisOffset(RectangleInsets.ZERO_INSETS);
    theme.apply(drawing);
    drawing.setPadding(new RectangleInsets(10, 4, 6, 4));
  }

  static ValueAxis linearAxis(String label, double from, double to, double tick) {
    NumberAxis axis = new NumberAxis(label);
    axis.setRange(from, to);
    axis.setTickUnit(new NumberTickUnit(tick));
    return axis;
  }

  /** An axis with a tick at every {@code decades} powers of ten. */
  static ValueAxis logAxis(String label, double from, double to, double decades) {
    LogAxis axis = new LogAxis(label);
    axis.setRange(from, to);
    axis.setTickUnit(new NumberTickUnit(decades));
    axis.setNumberFormatOverride(new DecimalFormat("#,##0.######"));
    return axis;
  }

  /** Joins the points. Without a name, the line stays out of the legend. */
  void line(String name, Color colour, float width, List<double[]> points) {
    renderer.setSeriesStroke(add(name, colour, points), new BasicStroke(width));
  }

  /** Marks the points. Without a name, they stay out of the legend. */
  void dots(String name, Color colour, List<double[]> points) {
    int index = add(name, colour, points);
    renderer.setSeriesLinesVisible(index, false);
    renderer.setSeriesShapesVisible(index, true);
    renderer.setSeriesShape(index, new Ellipse2D.Double(-4, -4, 8, 8));
  }

  private int add(String name, Color colour, List<double[]> points) {
    int index = data.getSeriesCount();
    XYSeries series = new XYSeries(name.isEmpty() ? "unnamed " + index : name, false);
    points.forEach(point -> series.add(point[0], point[1], false));
    data.addSeries(series);
    renderer.setSeriesPaint(index, colour);
    renderer.setSeriesVisibleInLegend(index, !name.isEmpty());
    return index;
  }
}
