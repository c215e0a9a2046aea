package dev.bloomguard.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.baomidou.mybatisplus.annotation.IdType;
import com.baomidou.mybatisplus.annotation.TableId;
import com.baomidou.mybatisplus.annotation.TableLogic;
import com.baomidou.mybatisplus.annotation.TableName;
import com.baomidou.mybatisplus.core.conditions.update.UpdateWrapper;
import com.baomidou.mybatisplus.core.config.GlobalConfig;
import com.baomidou.mybatisplus.core.mapper.BaseMapper;
import com.baomidou.mybatisplus.core.metadata.IPage;
import com.baomidou.mybatisplus.core.toolkit.Constants;
import com.baomidou.mybatisplus.extension.activerecord.Model;
import com.baomidou.mybatisplus.extension.plugins.MybatisPlusInterceptor;
import com.baomidou.mybatisplus.extension.plugins.inner.PaginationInnerInterceptor;
import com.baomidou.mybatisplus.extension.plugins.inner.TenantLineInnerInterceptor;
import com.baomidou.mybatisplus.extension.service.impl.ServiceImpl;
import com.baomidou.mybatisplus.extension.spring.MybatisSqlSessionFactoryBean;
import com.baomidou.mybatisplus.extension.toolkit.Db;
import com.baomidou.mybatisplus.extension.toolkit.SqlRunner;
import com.github.pagehelper.Page;
import com.github.pagehelper.PageHelper;
import com.github.pagehelper.PageInfo;
import com.github.pagehelper.PageInterceptor;
import dev.bloomguard.GuardStatus;
import dev.bloomguard.spring.autoconfigure.BloomGuardMybatisAutoConfiguration;
import dev.bloomguard.testservers.Database;
import dev.bloomguard.testservers.MariaDb;
import java.io.Serializable;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import javax.sql.DataSource;
import net.sf.jsqlparser.expression.LongValue;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Options;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSessionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.mybatis.spring.SqlSessionTemplate;
import org.mybatis.spring.mapper.MapperFactoryBean;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.transaction.support.TransactionTemplate;

/** MyBatis-Plus with its tenant and paging plug-ins and PageHelper, on MariaDB's own driver. */
class MybatisPlusTest {

    private static final long ABSENT = 987_654;
    private static final AtomicInteger SKUS = new AtomicInteger();
    private static volatile long tenant = 1;
    private static ConfigurableApplicationContext app;
    private static JdbcTemplate console;
    private static ProductMapper mapper;
    private static Products service;

    @TableName("`product`")
    public static class Product extends Model<Product> {
        private static final long serialVersionUID = 1;

        @TableId(type = IdType.AUTO)
        public Long id;

        public String sku = "sku-" + SKUS.incrementAndGet();

        @TableLogic
        public Integer deleted;
    }

    /** Its id is assigned by MyBatis-Plus. */
    @TableName("coupon")
    public static class Coupon {
        public Long id;
        public String code = "c";
    }

    interface ProductMapper extends BaseMapper<Product> {

        @Override
        @BloomGuarded
        Product selectById(Serializable id);

        @Override
        @BloomGuarded
        List<Product> selectByIds(@Param(Constants.COLL) Collection<? extends Serializable> ids);

        @Override
        @BloomGuarded
        @SuppressWarnings("deprecation") // Applications still call it.
        default List<Product> selectBatchIds(Collection<? extends Serializable> ids) {
            return selectByIds(ids);
        }

        @BloomGuarded(entity = Product.class, attribute = "sku")
        @Select("select * from product where sku = #{sku}")
        List<Product> withSku(String sku);

        @BloomGuarded(entity = Product.class, attribute = "sku", key = "#p1")
        @Select("select * from product where sku = #{sku}")
        IPage<Product> pageWithSku(IPage<Product> page, @Param("sku") String sku);

        @BloomGuarded("listed")
        @Select("select * from product where id = #{id}")
        Map<String, Object> row(long id);

        @Insert("<script>insert into product (sku) values"
                + "<foreach collection='list' item='p' separator=','>(#{p.sku})</foreach></script>")
        @Options(useGeneratedKeys = true, keyProperty = "id")
        void insertAll(List<Product> products);
    }

    interface CouponMapper extends BaseMapper<Coupon> {}

    static class Products extends ServiceImpl<ProductMapper, Product> {

        @Override
        @BloomGuarded
        public Product getById(Serializable id) {
            return super.getById(id);
        }

        @Override
        @BloomGuarded
        public List<Product> listByIds(Collection<? extends Serializable> ids) {
            return super.listByIds(ids);
        }

        @BloomGuarded(entity = Product.class, attribute = "sku")
        public PageInfo<Product> firstPage(String sku) {
            return PageHelper.startPage(1, 10).doSelectPageInfo(() -> baseMapper.withSku(sku));
        }

        public void saveFromInside() {
            save(new Product());
        }
    }

    static class BatchedProducts {

        private final ProductMapper batch;

        BatchedProducts(SqlSessionFactory sessions, ProductMapper registered) {
            batch = new SqlSessionTemplate(sessions, ExecutorType.BATCH).getMapper(ProductMapper.class);
        }

        public void insert(Product product) {
            batch.insert(product);
        }

        @BloomGuarded(entity = Product.class, attribute = "sku")
        public List<Product> withSku(String sku) {
            return batch.withSku(sku);
        }
    }

    static class Setup {

        @Bean
        MybatisSqlSessionFactoryBean sessions(DataSource database) {
            var plus = new MybatisPlusInterceptor();
            plus.addInnerInterceptor(new TenantLineInnerInterceptor(() -> new LongValue(tenant)));
            plus.addInnerInterceptor(new PaginationInnerInterceptor());
            var pages = new PageInterceptor();
            pages.setProperties(new Properties());
            var factory = new MybatisSqlSessionFactoryBean();
            factory.setDataSource(database);
            factory.setPlugins(pages, plus);
            factory.setGlobalConfig(new GlobalConfig()
                    .setBanner(false)
                    .setEnableSqlRunner(true)
                    .setDbConfig(new GlobalConfig.DbConfig()));
            return factory;
        }

        @Bean
        MapperFactoryBean<ProductMapper> productMapper(SqlSessionFactory sessions) {
            var mapper = new MapperFactoryBean<>(ProductMapper.class);
            mapper.setSqlSessionFactory(sessions);
            return mapper;
        }

        /** Writes before the guards exist, and before the coupons' mapper does. */
        @Bean
        InitializingBean earlyWriter(ProductMapper products) {
            return () -> products.insert(new Product());
        }

        @Bean
        MapperFactoryBean<CouponMapper> couponMapper(SqlSessionFactory sessions) {
            var mapper = new MapperFactoryBean<>(CouponMapper.class);
            mapper.setSqlSessionFactory(sessions);
            return mapper;
        }
    }

    @BeforeAll
    static void start() {
        Database database = MariaDb.shared().newDatabase();
        console = new JdbcTemplate(new DriverManagerDataSource(database.url(), database.user(), database.password()));
        console.execute("create table product (id bigint auto_increment primary key, sku varchar(40) unique,"
                + " tenant_id int, deleted int default 0)");
        console.execute("create table coupon (id bigint primary key, code varchar(9), tenant_id int)");
        console.update("insert into product values (1, 'one', 1, 0), (2, 'other', 2, 0), (3, 'gone', 1, 1)");
        app = TestApp.of(Setup.class, Products.class, BatchedProducts.class)
                .database()
                .with(BloomGuardMybatisAutoConfiguration.class)
                .unset("spring.sql.init.schema-locations")
                .unset("bloom-guard.guards.users.query")
                .set(
                        "spring.datasource.url=" + database.url(),
                        "spring.datasource.username=" + database.user(),
                        "spring.datasource.password=" + database.password(),
                        "bloom-guard.sharing=none",
                        "bloom-guard.guards.listed.query=select id from product",
                        "bloom-guard.guards.coupons.entity=Coupon",
                        "bloom-guard.guards.coupons.attribute=id",
                        "bloom-guard.guards.confirmed.entity=Product",
                        "bloom-guard.guards.confirmed.attribute=sku",
                        "bloom-guard.guards.confirmed.sharing=database")
                .start();
        mapper = app.getBean(ProductMapper.class);
        service = app.getBean(Products.class);
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    private static GuardStatus status(String guard) {
        return app.getBean(BloomGuards.class).get(guard).status();
    }

    private static boolean mightExist(String guard, Object key) {
        return app.getBean(BloomGuards.class).get(guard).mightExist(key);
    }

    private static List<Product> products(int count) {
        return Stream.generate(Product::new).limit(count).toList();
    }

    private static Product withId(long id) {
        Product product = new Product();
        product.id = id;
        return product;
    }

    @Test
    void aBareAnnotationGuardsTheLookupsById() {
        long rejected = status("product-id").rejected();

        assertThat(mapper.selectById(ABSENT)).isNull();
        assertThat(mapper.selectByIds(List.of(ABSENT))).isEmpty();
        assertThat(mapper.selectBatchIds(List.of(ABSENT))).isEmpty();
        assertThat(service.getById(ABSENT)).isNull();
        assertThat(service.listByIds(List.of(1L, ABSENT))).extracting("sku").containsExactly("one");

        assertThat(status("product-id").rejected() - rejected).isEqualTo(5);
        assertThat(service.getById("1").sku).isEqualTo("one");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void everyRouteTeachesEveryGuardWithoutADoubt(boolean inTransaction) {
        Map<String, Runnable> routes = new LinkedHashMap<>();
        routes.put("insert", () -> mapper.insert(new Product()));
        routes.put("insert(List)", () -> mapper.insert(products(3)));
        routes.put("insertOrUpdate", () -> mapper.insertOrUpdate(new Product()));
        routes.put("insertOrUpdate(List)", () -> mapper.insertOrUpdate(List.of(new Product(), new Product())));
        routes.put("foreach", () -> mapper.insertAll(products(5)));
        routes.put("save", () -> service.save(new Product()));
        routes.put("save from inside", () -> service.saveFromInside());
        routes.put("saveBatch", () -> service.saveBatch(products(5), 2));
        routes.put("saveOrUpdate", () -> service.saveOrUpdate(withId(SKUS.get() * 100L)));
        routes.put("saveOrUpdateBatch", () -> service.saveOrUpdateBatch(products(3)));
        routes.put("Db.save", () -> Db.save(new Product()));
        routes.put("Db.saveBatch", () -> Db.saveBatch(products(3)));
        routes.put("active record", () -> new Product().insert());
        routes.put(
                "SqlRunner",
                () -> SqlRunner.db(Product.class).insert("insert into product (sku) values ({0})", new Product().sku));
        routes.put("updateById", () -> mapper.updateById(withId(newestId())));
        routes.put("updateBatchById", () -> service.updateBatchById(List.of(withId(newestId()))));
        routes.put(
                "wrapper",
                () -> service.update(new UpdateWrapper<Product>()
                        .set("sku", new Product().sku)
                        .eq("id", newestId())));
        routes.forEach((route, write) -> {
            List<String> before = console.queryForList("select sku from product", String.class);

            if (inTransaction) {
                app.getBean(TransactionTemplate.class).executeWithoutResult(status -> write.run());
            } else {
                write.run();
            }

            List<Map<String, Object>> rows = console.queryForList("select id, sku from product");
            rows.removeIf(row -> before.contains((String) row.get("sku")));
            assertThat(rows).as(route).isNotEmpty().allSatisfy(row -> {
                assertThat(service.getById((Long) row.get("id"))).isNotNull();
                assertThat(mapper.row((Long) row.get("id"))).isNotEmpty();
                assertThat(mapper.withSku((String) row.get("sku"))).hasSize(1);
            });
            for (String guard : List.of("product-id", "product-sku", "listed")) {
                assertThat(status(guard).reason()).as(route).isEqualTo("rejecting");
                assertThat(status(guard).scans()).as(route).isOne();
            }
        });
    }

    private static long newestId() {
        return console.queryForObject("select max(id) from product", Long.class);
    }

    @Test
    void anIdThatMybatisPlusAssignsIsLearned() {
        Coupon coupon = new Coupon();

        app.getBean(CouponMapper.class).insert(coupon);

        assertThat(mightExist("coupons", coupon.id)).isTrue();
        assertThat(mightExist("coupons", coupon.id + 1)).isFalse();
    }

    @Test
    void aLookupFindsARowThatItsOwnBatchHasNotSentYet() {
        BatchedProducts batched = app.getBean(BatchedProducts.class);
        Product product = new Product();

        app.getBean(TransactionTemplate.class).executeWithoutResult(status -> {
            batched.insert(product);
            assertThat(batched.withSku(product.sku)).hasSize(1);
        });
    }

    @Test
    void theScanSeesOtherTenantsAndDeletedRows() {
        tenant = 2;
        try {
            assertThat(service.getById(2L).sku).isEqualTo("other");
        } finally {
            tenant = 1;
        }
        assertThat(mapper.withSku("gone")).hasSize(1);
    }

    @Test
    void theSourceConfirmsKeysWhoeverWroteThem() {
        console.update("insert into product (id, sku, tenant_id, deleted) values (-1, 'console', 9, 1)");

        assertThat(mightExist("confirmed", "CONSOLE")).isTrue();
        await().until(() -> !mightExist("confirmed", "nobody's"));
        assertThat(status("confirmed").confirmed()).isPositive();
    }

    @Test
    void aRejectionTakesPageHelpersPageAsAQueryWould() {
        long rejected = status("product-sku").rejected();
        mapper.insert(products(3));
        int all = mapper.selectList(null).size();

        Page<Product> page = PageHelper.startPage(2, 10);
        List<Product> found = mapper.withSku("absent");

        assertThat(status("product-sku").rejected()).isEqualTo(rejected + 1);
        assertThat(found).isSameAs(page).isEmpty();
        assertThat(new PageInfo<>(found))
                .extracting("total", "pageNum", "pageSize")
                .containsExactly(0L, 2, 10);
        assertThat(mapper.selectList(null)).hasSize(all).isNotInstanceOf(Page.class);

        PageHelper.startPage(2, 10);
        assertThat(service.getById(ABSENT)).isNull();
        assertThat(PageHelper.getLocalPage()).isNull();
    }

    @Test
    void otherRejectionsLookLikeQueriesThatFoundNothing() {
        var page = new com.baomidou.mybatisplus.extension.plugins.pagination.Page<Product>(2, 10, 99);

        assertThat(mapper.pageWithSku(page, "absent")).isSameAs(page);
        assertThat(page.getTotal()).isZero();
        assertThat(service.firstPage("absent").getList()).isEmpty();
        long rejected = status("listed").rejected();
        assertThat(mapper.row(ABSENT)).isNull();
        assertThat(status("listed").rejected()).as(status("listed").reason()).isEqualTo(rejected + 1);
    }
}
