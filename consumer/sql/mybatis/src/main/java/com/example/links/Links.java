package com.example.links;

import dev.bloomguard.spring.BloomGuarded;
import java.util.Optional;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Mapper;
import org.apache.ibatis.annotations.Select;

@Mapper
public interface Links {
    @BloomGuarded(table = "link", column = "code")
    @Select("select url from link where code = #{code}")
    Optional<String> urlOf(String code);

    @Insert("insert into link (code, url) values (#{code}, #{url})")
    void add(String code, String url);
}
