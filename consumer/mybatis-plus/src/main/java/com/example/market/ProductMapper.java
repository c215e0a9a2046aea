package com.example.market;

import com.baomidou.mybatisplus.core.mapper.BaseMapper;
import java.util.List;
import org.apache.ibatis.annotations.Insert;

public interface ProductMapper extends BaseMapper<Product> {

    @Insert("<script>insert into product (name) values"
            + "<foreach collection='list' item='product' separator=','>(#{product.name})</foreach></script>")
    void insertAll(List<Product> products);

    @Insert("insert into product (id, name) values (#{id}, #{name}) on duplicate key update name = values(name)")
    void upsert(Product product);

    @Insert("insert into product (name) select #{name} from product where id = 1")
    void copyFirstAs(String name);
}
