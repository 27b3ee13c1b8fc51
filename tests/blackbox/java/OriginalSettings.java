import com.alibaba.druid.filter.config.ConfigTools;
import com.alibaba.otter.canal.instance.spring.support.PropertyPlaceholderConfigurer;
import java.io.File;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.core.io.FileSystemResource;

/**
 * `read CONF_DIR DESTINATION...` prints each one's MySQL password as Canal's own code reads it with
 * java.util.Properties: its UTF-8 in hex, or `refused`. `hide PASSWORD` prints a public key and what Druid makes of it.
 */
public final class OriginalSettings {
  public static void main(String[] arguments) throws Exception {
    if (arguments[0].equals("hide")) {
      String[] keys = ConfigTools.genKeyPair(512);
      System.out.println(keys[1] + "\n" + ConfigTools.encrypt(keys[0], arguments[1]));
      return;
    }
    for (int i = 2; i < arguments.length; ++i) {
      try {
        String password = password(new File(arguments[1]), arguments[i]);
        System.out.println(HexFormat.of().formatHex(password.getBytes(StandardCharsets.UTF_8)));
      } catch (RuntimeException error) {
        System.out.println("refused");
      }
    }
  }

  private static String password(File folder, String destination) {
    System.setProperty("canal.instance.destination", destination);
    PropertyPlaceholderConfigurer settings = new PropertyPlaceholderConfigurer();
    settings.setSystemPropertiesModeName("SYSTEM_PROPERTIES_MODE_OVERRIDE");
    settings.setLocations(
        new FileSystemResource(new File(folder, "canal.properties")),
        new FileSystemResource(new File(folder, destination + "/instance.properties")));
    DefaultListableBeanFactory beans = new DefaultListableBeanFactory();
    settings.postProcessBeanFactory(beans);
    return beans.resolveEmbeddedValue("${canal.instance.dbPassword:retl}");
  }
}
