/** A class that reaches tasks only through -libjars. */
public class Shout implements java.util.function.UnaryOperator<String> {
  @Override
  public String apply(String word) {
    return word.toUpperCase();
  }
}
