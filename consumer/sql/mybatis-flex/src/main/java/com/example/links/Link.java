package com.example.links;

import com.mybatisflex.annotation.Id;
import com.mybatisflex.annotation.Table;

@Table("link")
public class Link {
    @Id
    private String code;

    private String url;

    public String getCode() {
        return code;
    }

    public void setCode(String code) {
        this.code = code;
    }

    public String getUrl() {
        return url;
    }

    public void setUrl(String url) {
        this.url = url;
    }
}
